"""Measure a trained default system beyond its test sets: ablation, small galleries, and other channels.

  python tests/benchmarks/default_system.py EXP [CLEAN_TEST_DIR]

EXP is a finished experiment with labelled tests. With CLEAN_TEST_DIR, its recordings are also sent through
other channels.
"""

import io
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy import signal

from irosis_bin.ensemble.scorer import condition_shares
from irosis_bin.errors import UnusableAudio
from irosis_bin.io.audio import conform, read_audio
from irosis_bin.io.lists import group_by_value, read_labels, read_map
from irosis_bin.io.tables import read_table
from irosis_bin.models.projection import unit_length
from irosis_bin.parallel import ordered_map
from irosis_bin.scoring.gallery import against_gallery
from irosis_bin.scoring.labels import label_by_speaker
from irosis_bin.scoring.metrics import compute_metrics
from irosis_bin.scoring.scores import Scores
from irosis_bin.system.model import Model

RATE = 8000
STREAMS = "network with the spectrum", "network without it", "cepstral GMM", "pitch GMM", "upper-band GMM"


def measure(speakers, truth, scores):
    labelled = label_by_speaker(Scores(speakers.names, tuple(truth), scores), truth)
    return compute_metrics(labelled, resamples=0)


def errors(metrics):
    return "{eer:.2f} / {closed_set_error:.1f} / {open_set_eer:.1f}".format(**metrics)


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def ablations(model, speakers, plain_speakers, embeddings):
    """Each variant's scores. Those after the second are plain means of streams, since weights were fitted to all."""
    scorer = model.backend
    raw = scorer.score(speakers.models, embeddings)
    streams = scorer.stream_scores(speakers.models, embeddings[:, 0])
    yield "Everything", against_gallery(raw)
    yield "Not weighed against the gallery", raw
    yield "Nor calibrated: the mean of the streams", streams.mean(axis=0)
    yield (
        "The same, without degraded enrolment copies",
        scorer.stream_scores(plain_speakers.models, embeddings[:, 0]).mean(0),
    )
    rows, shares = np.hsplit(speakers.models[:, :-1], 3), condition_shares(embeddings[:, 0])
    cosines = [
        sum(
            share * (each[:, at] @ unit_length(embeddings[:, 0, at]).T)
            for each, share in zip(rows, shares, strict=True)
        )
        for at in scorer.columns
    ]
    yield "The same, without the cohort", sum(each / each.std() for each in cosines)
    yield "Networks only", streams[:2].mean(axis=0)
    yield "GMMs only", streams[2:].mean(axis=0)
    for index, name in enumerate(STREAMS):
        yield f"All but the {name}", np.delete(streams, index, axis=0).mean(axis=0)


def false_alarms(model, speakers, truth, raw, size):
    """The percentage of strangers' recordings named at the 5% setting, over 20 seeded galleries."""
    threshold, rates = model.threshold(replace(speakers, names=speakers.names[:size]), 0.05), []
    for seed in range(20):
        chosen = np.random.default_rng(seed).choice(len(raw), size, replace=False)
        strangers = ~np.isin(list(truth.values()), np.array(speakers.names)[chosen])
        rates.append((against_gallery(raw[chosen][:, strangers]).max(axis=0) >= threshold).mean())
    return f"{100 * np.mean(rates):.1f}"


def coded(samples, rate, **settings):
    file = io.BytesIO()
    soundfile.write(file, soxr.resample(samples, RATE, rate), rate, **settings)
    file.seek(0)
    return conform(*soundfile.read(file), RATE) / 32768


def with_babble(samples, others, rng):
    talkers = [np.resize(others[index], len(samples)) for index in rng.integers(len(others), size=6)]
    babble = sum(each / each.std() for each in talkers)
    return samples + babble * samples.std() / babble.std() * 10 ** (-10 / 20)


def with_resonances(samples, rng):
    for centre in rng.uniform(300, 3500, 3):
        samples = samples + 3 * signal.lfilter(*signal.iirpeak(centre, 4, RATE), samples)
    return signal.lfilter([1, -0.9], 1, samples)


CHANNELS = {
    "As recorded": lambda x, others, rng: x,
    "The middle three seconds": lambda x, others, rng: x[max(0, len(x) // 2 - 3 * RATE // 2) :][: 3 * RATE],
    "As 44.1 kHz WAV": lambda x, others, rng: coded(x, 44100, format="WAV"),
    "As 16 kHz MP3, 8 kbit/s": lambda x, others, rng: coded(
        x, 16000, format="MP3", compression_level=0.99, bitrate_mode="CONSTANT"
    ),
    "A tinny microphone with three 12 dB resonances": lambda x, others, rng: with_resonances(x, rng),
    "Clipped at a tenth of the peak": lambda x, others, rng: x.clip(-0.1 * x.max(), 0.1 * x.max()),
    "Babble at 10 dB": with_babble,
}


def other_channels(model, speakers, folder, background):
    audio = {key: read_audio(path, RATE) / 32768 for key, path in read_map(folder / "wav.scp").items()}
    others = [read_audio(path, RATE) for path in list(read_map(background / "wav.scp").values())[::40]]
    truth, threshold = read_labels(folder / "utt2spk"), model.threshold(speakers, 0.05)
    strangers = ~np.isin(list(truth.values()), speakers.names)
    for name, channel in CHANNELS.items():

        def hear(item, channel=channel):
            with suppress(UnusableAudio):
                samples = channel(audio[item[1]], others, np.random.default_rng(item[0]))
                return model.front.pooled((32768 * samples).astype(np.float32))

        pooled = list(ordered_map(hear, enumerate(truth)))
        scores = np.zeros((len(speakers.names), len(truth)), np.float32)
        embeddings = model.front.embedder.finish([each for each in pooled if each])[:, None]
        scores[:, [bool(each) for each in pooled]] = model.score(speakers, embeddings)
        metrics, named = measure(speakers, truth, scores), 100 * (scores.max(axis=0) >= threshold)[strangers].mean()
        row(name, errors(metrics), "{cllr:.2f}, {min_cllr:.2f}".format(**metrics), f"{named:.1f}", pooled.count(None))


def main(exp, clean=None):
    model, (folder,) = Model(exp / "model"), exp.glob("*/embeddings")
    enrolled = group_by_value(read_labels(exp / "data/enroll/utt2spk"))
    rows = dict(read_table(f"scp:{folder}/enroll/embeddings.scp"))
    speakers = model.enroll({name: [rows[key] for key in keys] for name, keys in enrolled.items()})
    paths = read_map(exp / "data/enroll/wav.scp")
    alone = {key: model.front.test(read_audio(path, RATE)).repeat(3, axis=0) for key, path in paths.items()}
    plain_speakers = model.enroll({name: [alone[key] for key in keys] for name, keys in enrolled.items()})

    table, tests = {}, sorted(path.name for path in (folder / "test").iterdir())
    for test in tests:
        vectors, labels = (
            dict(read_table(f"scp:{folder}/test/{test}/embeddings.scp")),
            exp / f"data/test/{test}/utt2spk",
        )
        truth, embeddings = read_labels(labels), np.stack(list(vectors.values()))
        truth = {key: truth[key] for key in vectors}
        for name, scores in ablations(model, speakers, plain_speakers, embeddings):
            table.setdefault(name, []).append(errors(measure(speakers, truth, scores)))
        raw = model.backend.score(speakers.models, embeddings)
        for size in 1, 5, len(raw):
            table.setdefault(f"Strangers named, galleries of {size}", []).append(
                false_alarms(model, speakers, truth, raw, size)
            )
    row("", *tests)
    for name, cells in table.items():
        row(name, *cells)
    if clean:
        row("Channel", "Errors", "Cllr, minCllr", "Strangers named", "Refused")
        other_channels(model, speakers, clean, exp / "data/train")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
