"""Measure a model's pair-only errors on whole tests, and on their middle 1.5 seconds.

A --lists row enrols one Kaldi data directory and tests others. A --corpus row draws both from one, as false_alarms.py
does, and shares its CACHE. A test that the model refuses scores 0, as in the recipes.

Example:
  python tests/benchmarks/pair_errors.py cache --lists data/enroll data/small_clean data/small_far --corpus data/emodb
"""

import argparse
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from false_alarms import TESTS
from scenes import RATE, People, cached

from irosis_bin.api import Model, UnusableAudio
from irosis_bin.io.audio import load_audio
from irosis_bin.io.lists import read_map
from irosis_bin.parallel import ordered_map
from irosis_bin.scoring.labels import label_by_speaker
from irosis_bin.scoring.metrics import compute_metrics
from irosis_bin.scoring.scores import Scores
from irosis_bin.system.enrolment import embed_speech, enrolled
from irosis_bin.system.scorer import Scorer
from irosis_bin.system.speech import speech_alone

CUT_SECONDS = 1.5


def listed(folder):
    """Return each recording's speaker and audio."""
    speakers = read_map(folder / "utt2spk")
    return [(speakers[key], path) for key, path in read_map(folder / "wav.scp").items()]


def usable(model, embed, recordings):
    """Yield each recording's speaker and what `embed` makes of it, or None."""

    def work(recording):
        with suppress(UnusableAudio):
            return recording[0], embed(load_audio(recording[1], model.sample_rate))
        return recording[0], None

    return ordered_map(work, recordings, warm_up=True)


def print_rows(model, enrolments, test_sets):
    scorer, extractor, people = Scorer.open(model.folder, "none"), model.extractor, {}

    def enrolment(samples):
        return embed_speech(extractor.extractor, speech_alone(extractor.detector, samples, model.sample_rate))

    def cut(samples):
        length = int(CUT_SECONDS * model.sample_rate)
        return extractor.embed(samples[max(len(samples) - length, 0) // 2 :][:length])

    for name, embedded in usable(model, enrolment, enrolments):
        if embedded:
            people.setdefault(name, []).append(embedded)
    speakers = enrolled(scorer, people)
    for title, tests in test_sets.items():
        cells = []
        for embed in extractor.embed, cut:
            owners, arrays = zip(*usable(model, embed, tests), strict=True)
            kept = {str(column): array for column, array in enumerate(arrays) if array is not None}
            values, truth = np.zeros((len(people), len(arrays))), {str(n): name for n, name in enumerate(owners)}
            values[:, [*map(int, kept)]] = scorer.score(speakers, kept).values
            labelled = label_by_speaker(Scores(speakers.names, tuple(truth), values), truth)
            metrics = compute_metrics(labelled, resamples=0)
            cells.append("{eer:.2f} / {closed_set_error:.1f}".format(**metrics))
            cells[-1] += f" / {metrics['open_set_eer']:.1f}" if set(owners) - set(people) else ""
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", help="by default the ready one")
    parser.add_argument("--lists", type=Path, nargs="+", action="append", default=[], metavar="ENROLL TEST")
    parser.add_argument("--corpus", type=Path, nargs="+", default=[])
    parser.add_argument("cache", type=Path)
    args = parser.parse_args()
    model = Model(args.model)
    print(f"| Tests | Whole | Cut to {CUT_SECONDS} s |\n| --- | --- | --- |")
    for enroll, *tests in args.lists:
        print_rows(model, listed(enroll), {f"{enroll.name}, {each.name}": listed(each) for each in tests})
    for folder in args.corpus:
        scene = cached(args.cache / "audio" / folder.name, partial(People(folder).scene, [], 58, TESTS, 0))
        enrolments = [(name, (samples, RATE)) for name, own in scene.enrolments.items() for samples in own]
        print_rows(model, enrolments, {folder.name: [(name, (samples, RATE)) for name, samples in scene.tests]})


if __name__ == "__main__":
    main()
