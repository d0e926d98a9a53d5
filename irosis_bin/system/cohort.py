"""A cohort folder: background speakers' models, background recordings, and the first scored on the second."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from irosis_bin.errors import InputError
from irosis_bin.io.collection import Collection
from irosis_bin.io.lists import read_labels, read_lines, write_map
from irosis_bin.io.modelfile import Stored
from irosis_bin.io.scores import read_scores, write_scores
from irosis_bin.io.tables import TableWriter
from irosis_bin.scoring.cohort import enrolments, spread
from irosis_bin.scoring.norm import Normaliser
from irosis_bin.scoring.pairs import positions
from irosis_bin.scoring.scores import Scores
from irosis_bin.system.backends import AnyBackend, enroll, score_all

MODELS, IMPOSTORS, CROSS_SCORES, LABELS = "models.ark", "impostors.ark", "scores.npz", "utt2spk"
OPTIMISM = "optimism"
FILES = MODELS, f"{MODELS}.origin", IMPOSTORS, f"{IMPOSTORS}.origin", CROSS_SCORES, LABELS, OPTIMISM
MIN_SPEAKERS = 3


def write_cohort(
    folder: Path,
    backend: Stored[AnyBackend],
    recordings: Collection,
    utt2spk: Mapping[str, str],
    utt2sess: Mapping[str, str],
    models: int,
    impostors: int,
    recordings_per_model: int,
    optimism: Mapping[str, float],
) -> Scores:
    """A model takes the id of its first recording, so one list labels both sides."""
    if len(set(utt2spk.values())) < MIN_SPEAKERS or min(models, impostors) < MIN_SPEAKERS:
        raise InputError(f"a cohort needs at least {MIN_SPEAKERS} speakers; add background speakers")
    # Training pins the scores of an SVM's negatives, so those speakers cannot stand for strangers.
    pinned = set(getattr(backend.model, "negative_speakers", ()))
    fresh = {utterance: speaker for utterance, speaker in utt2spk.items() if speaker not in pinned}
    if len(set(fresh.values())) < MIN_SPEAKERS:
        raise InputError(f"fewer than {MIN_SPEAKERS} cohort speakers are not SVM negatives; add background speakers")
    groups, keys = enrolments(utt2spk, utt2sess, models, recordings_per_model), spread(fresh, utt2sess, impostors)
    rows = enroll(backend.model, [(utt2spk[group[0]], recordings.select(group)) for group in groups])
    cross = Scores(tuple(group[0] for group in groups), tuple(keys), score_all(backend.model, rows, recordings, keys))
    for name, origin, ids, arrays in (
        (MODELS, backend.label, cross.speakers, rows),
        (IMPOSTORS, backend.origin, keys, recordings.select(keys)),
    ):
        with TableWriter(f"ark:{folder / name}", origin) as writer:
            for key, array in zip(ids, arrays, strict=True):
                writer.write(key, array)
    write_map(folder / LABELS, {key: utt2spk[key] for key in (*cross.speakers, *keys)})
    write_map(folder / OPTIMISM, {norm: f"{value:.4f}" for norm, value in optimism.items()})
    write_scores(folder / CROSS_SCORES, cross)
    return cross


def read_cohort(folder: Path, norm: str, top: int) -> tuple[Normaliser, Scores]:
    """The normaliser, and the cross scores whose order of models and impostors it expects."""
    cross, labels = read_scores(folder / CROSS_SCORES), read_labels(folder / LABELS)
    if cross.pairs is not None:
        raise InputError(f"{folder / CROSS_SCORES} lacks some pairs; make the cohort again")
    sides = (tuple(labels.get(key, key) for key in keys) for keys in (cross.speakers, cross.utterances))
    try:
        optimism = float(read_labels(folder / OPTIMISM).get(norm, 0))
        if not np.isfinite(optimism):
            raise ValueError(optimism)
    except ValueError:
        raise InputError(f"{folder / OPTIMISM} has no number for {norm}; make the cohort again") from None
    return Normaliser(norm, top, next(sides), next(sides), cross.values, optimism), cross


def read_matrix(path: str, speakers: Sequence[str] | None, utterances: Sequence[str]) -> Scores:
    """All pairs of these ids from a score file, in this order. None takes the file's own speakers."""
    scores = read_scores(path)
    if scores.pairs is not None:
        raise InputError(f"{path} lacks some pairs; score every model against every recording")
    places, speakers = [], scores.speakers if speakers is None else speakers
    for wanted, found in ((speakers, scores.speakers), (utterances, scores.utterances)):
        places.append(positions(wanted, found))
        if missing := [key for key, place in zip(wanted, places[-1], strict=True) if place < 0]:
            raise InputError(f"{path} has no scores for {missing[0]} ({len(missing)} missing); score them again")
    return Scores(tuple(speakers), tuple(utterances), scores.values[np.ix_(*places)])


def background_names(speakers: Sequence[str], overlap: str | None) -> list[str]:
    """Each speaker's name in the background: their own, unless the list of irosis-find-overlap gives another."""
    aliases = {line.split()[-1]: line.split()[0] for _, line in read_lines(overlap)} if overlap else {}
    return [aliases.get(speaker, speaker) for speaker in speakers]


def report_overlap(normaliser: Normaliser, speakers: Iterable[str]) -> None:
    if shared := sorted({*normaliser.cohort_speakers, *normaliser.impostor_speakers}.intersection(speakers)):
        message = "%d enrolled speakers, such as %s, are in the cohort too; none serves as their own impostor"
        logging.getLogger(__name__).warning(message, len(shared), shared[0])
