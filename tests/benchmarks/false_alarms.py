"""Measure whether the false-alarm rate holds in small and large galleries, on channels that everybody shares.

SPEECH is a Kaldi data directory at 16 kHz, which goes through each of the named channels of shared_channels.py. Each
CORPUS is taken as recorded. Galleries are drawn from up to 58 people, and everybody outside a gallery is a stranger.
CACHE keeps the audio and, for each model, its arrays.

Example:
  python tests/benchmarks/false_alarms.py cache data/libri data/emodb data/arabic
"""

import argparse
import re
from pathlib import Path

import numpy as np
from scenes import Embedded, People, cached
from shared_channels import REPORTED

from irosis_bin.api import Model
from irosis_bin.parallel import ordered_map
from irosis_bin.scoring.metrics import detection_metrics
from irosis_bin.scoring.scores import Scores

SIZES, GALLERIES, LEAST_STRANGERS, TESTS = (1, 3, 10, 58), 60, 5, 480
CROSSED = "As recorded", "A GSM line", "A room, with noise at 15 dB"  # Enrolments that also meet all other channels.


class Trials:
    """The raw scores of everybody in a scene, from which any gallery's final scores and thresholds follow."""

    def __init__(self, scorer, embedded, with_audio):
        self.scorer, self.embedded = scorer, embedded
        self.speakers = scorer.enroll(embedded.enrolments, pseudo=embedded.pseudo if with_audio else None)
        sides = filter(None, [self.speakers, self.speakers.pseudo])
        self.raw = [scorer.backend.model.score(each.models, embedded.tests) for each in sides]
        self.t_scores = scorer.normaliser.t_scores(embedded.tests)

    def gallery(self, rows):
        """Return the final scores less any penalties, the marks of the target trials, and the thresholds."""
        speakers = self.speakers.only(rows)
        raw, *pseudo = (Scores(speakers.names, tuple(self.embedded.owners), each[rows]) for each in self.raw)
        scores = self.scorer.finish(speakers, raw, self.t_scores, *pseudo)
        values = scores.values if scores.penalties is None else scores.values - scores.penalties
        same = np.array(speakers.names)[:, None] == self.embedded.owners
        return values, same, self.scorer.thresholds(speakers, self.embedded.enrolments.get)

    def cell(self, size, one_sex):
        """Return percentages over seeded galleries: strangers named when 5% and 1% are asked, and passing a claim at
        5%; the enrolled missed at 5%, and at the one shift of the thresholds that names exactly 5%."""
        rng, parts = np.random.default_rng(size), []
        sexes = np.array([self.embedded.sex[name] if one_sex else "" for name in self.speakers.names])
        for _ in range(GALLERIES if size < len(sexes) else 1):
            values, same, thresholds = self.gallery(rng.permutation(np.flatnonzero(sexes == rng.choice(sexes)))[:size])
            best, enrolled = values.max(axis=0), same.any(axis=0)
            right = np.where(same[values.argmax(axis=0), np.arange(len(best))], best, -np.inf)[enrolled]
            at_5, at_1, claimed = thresholds(0.05, None), thresholds(0.01, None), thresholds(0.05, 0)
            parts.append((best[~enrolled] - at_5, best[~enrolled] - at_1, values[0, ~enrolled] - claimed, right - at_5))
        named, rarely, passed, right = map(np.concatenate, zip(*parts, strict=True))
        return [
            100 * np.mean(x)
            for x in (named >= 0, rarely >= 0, passed >= 0, right < 0, right < np.quantile(named, 0.95))
        ]

    def row(self, one_sex):
        people, cells = len(set(self.embedded.owners)), []
        for size in SIZES:
            fits = size <= people - LEAST_STRANGERS and size <= (10 if one_sex else len(self.speakers.names) + 3)
            cells.append("{:.1f} / {:.1f} / {:.1f}; {:.0f} ({:.0f})".format(*self.cell(size, one_sex)) if fits else "")
        values, same, _ = zip(*(self.gallery([row]) for row in range(len(self.speakers.names))), strict=True)
        values, same = np.vstack(values), np.vstack(same)
        metrics = detection_metrics(values[same], values[~same])
        return [*cells, "{eer:.1f} | {cllr:.2f}, {min_cllr:.2f}".format(**metrics)]


def scenes(speech, corpora):
    """Yield each row's title, its people, the enrolment's channel and the tests' channels."""
    yield from ((title, speech, channel, None) for title, channel in REPORTED.items())
    yield from ((folder.name, folder, [], None) for folder in corpora)
    for title in CROSSED:
        yield f"{title}, against the others", speech, REPORTED[title], [x for y, x in REPORTED.items() if y != title]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", help="by default the ready one")
    parser.add_argument("--only", default="", help="a regular expression that chooses the rows")
    parser.add_argument("--one-sex", action="store_true", help="draw each gallery from one sex")
    parser.add_argument("--without-audio", action="store_true", help="enrol without pseudo-impostors")
    parser.add_argument("cache", type=Path)
    parser.add_argument("speech", type=Path)
    parser.add_argument("corpus", type=Path, nargs="*")
    args = parser.parse_args()
    model = Model(args.model)
    print("Strangers named at 5% / at 1% / passing a claim at 5%; the enrolled missed at 5% (at the exact threshold)\n")
    print(f"| Channel | {' | '.join(map(str, SIZES))} | EER | Cllr, its minimum |\n{'| --- ' * (3 + len(SIZES))}|")

    def row(plan):
        title, folder, channel, others = plan
        name = re.sub(r"\W", "_", title)
        scene = cached(args.cache / "audio" / name, lambda: People(folder).scene(channel, 58, TESTS, 0, others))
        embedded = cached(args.cache / model.identity.split()[2] / name, lambda: Embedded.of(model, scene))
        return " | ".join([title, *Trials(model.scorer, embedded, not args.without_audio).row(args.one_sex)])

    for line in ordered_map(row, (each for each in scenes(args.speech, args.corpus) if re.search(args.only, each[0]))):
        print(f"| {line} |", flush=True)


if __name__ == "__main__":
    main()
