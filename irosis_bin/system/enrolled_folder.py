"""The folder of steps/enroll_speakers.sh, in which a recipe keeps its enrolled speakers for the later stages."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np

from irosis_bin.io.lists import read_labels, read_map
from irosis_bin.io.scores import read_scores, write_scores
from irosis_bin.scoring.pairs import positions
from irosis_bin.scoring.scores import Scores
from irosis_bin.system.backends import open_pseudo_impostors, open_recordings, read_models
from irosis_bin.system.cohort import background_names, read_matrix
from irosis_bin.system.scorer import Scorer
from irosis_bin.system.speakers import Speakers


def read_speakers(scorer: Scorer, names: tuple[str, ...], z_scores: str | Path, overlap: str | None) -> Speakers:
    """Read what normalisation needs of these speakers. Their models are left out."""
    ids, nothing = scorer.normaliser.impostor_ids, np.zeros((len(names), 0), np.float32)
    values = read_matrix(str(z_scores), names, ids).values if ids else nothing
    return Speakers(names, nothing, values, tuple(background_names(names, overlap)))


def write_pseudo_means(path: str | Path, scorer: Scorer, speakers: Speakers) -> None:
    """Write the mean score of each speaker's pseudo-impostors, for those who have any, as a column of a score file."""
    if (means := speakers.pseudo_scores) is not None:
        have = ~np.isnan(means)
        write_scores(path, Scores(tuple(compress(speakers.names, have)), (_scale_of(scorer),), means[have, None]))


def _scale_of(scorer: Scorer) -> str:
    """Return a name for the normalisation and calibration, which a recipe may change without enrolling again."""
    return f"{scorer.cohort_norm}-{zlib.crc32(scorer.calibrator.fingerprint):08x}"


@dataclass
class EnrolledFolder:
    """Reads each of the folder's files only if it is needed."""

    scorer: Scorer
    folder: Path

    def skipped_speakers(self) -> dict[str, str]:
        """Return those who could not be enrolled, with the reasons."""
        return read_map(path) if (path := self.folder / "skipped_speakers").exists() else {}

    def speakers(self, names: tuple[str, ...], for_thresholds: bool) -> Speakers:
        """Return these speakers and any pseudo-impostors. Without those, only thresholds need the speakers' models."""
        has_pseudo = (self.folder / "pseudo.ark").exists()
        if "backend" not in self.scorer.parts or not (for_thresholds or has_pseudo):
            return self._read(names, "z_scores.npz")
        speakers = self._read(names, "z_scores.npz", "speakers.ark")
        if not has_pseudo:
            return speakers
        others = self._read(names, "pseudo_z_scores.npz", "pseudo.ark")
        return replace(speakers, pseudo=others, pseudo_scores=self._pseudo_means(speakers))

    def recordings_of(self, speaker: str) -> Iterable[np.ndarray]:
        return self._recordings[speaker]

    def _read(self, names: tuple[str, ...], z_scores: str, models: str | None = None) -> Speakers:
        speakers = read_speakers(self.scorer, names, self.folder / z_scores, str(self.folder / "overlap"))
        if not models:
            return speakers
        found, rows = read_models(f"ark:{self.folder / models}", self.scorer.backend)
        return replace(speakers, models=rows[positions(names, found)])

    def _pseudo_means(self, speakers: Speakers) -> np.ndarray:
        """Return the means that enrolment wrote or, if they are on another scale, score the pseudo-impostors again."""
        path = self.folder / "pseudo_means.npz"
        if path.exists() and (means := read_scores(path)).utterances == (_scale_of(self.scorer),):
            rows = positions(speakers.names, means.speakers)
            return np.where(rows < 0, np.nan, means.values[rows, 0])
        arrays = open_pseudo_impostors(f"scp:{self.folder / 'pseudo.scp'}", self.scorer.backend, self._utt2spk)
        return self.scorer.pseudo_scores(speakers, arrays)

    @cached_property
    def _utt2spk(self) -> Mapping[str, str]:
        return read_labels(self.folder / "utt2spk")

    @cached_property
    def _recordings(self) -> Mapping[str, Iterable[np.ndarray]]:
        return open_recordings(f"scp:{self.folder / 'recordings.scp'}", self.scorer.backend).by_speaker(self._utt2spk)
