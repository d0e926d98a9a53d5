"""The extractors that run a pretrained speaker network: alone, or with all that its own back end works on."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import soxr

from irosis_bin.ensemble.examples import VAD_MARGIN, random_piece, seeded
from irosis_bin.errors import InputError, UnusableAudio
from irosis_bin.features.augment import Augmenter
from irosis_bin.features.narrowband import is_narrowband
from irosis_bin.features.vad import Activity, detect_speech
from irosis_bin.limits import NARROW_BAND
from irosis_bin.models.backend import Shape
from irosis_bin.models.projection import unit_length
from irosis_bin.parallel import slices
from irosis_bin.pretrained.network import Network
from irosis_bin.pretrained.scorer import CONDITIONS, NARROW, WIDE, Heard
from irosis_bin.system.extractors import Extractor, load_extractor

LONGEST_PIECE = 2000  # Frames. Longer speech is embedded in equal pieces, so that memory does not grow with it.
COMPANION_SECONDS = 8  # Of a test, at most. The network alone errs little on long ones.
COPIED_SECONDS = 600  # Of an enrolment, at most, for the copies and the companion. It bounds memory.
# These were chosen on speakers held out from the background.
COPY_SECONDS, FEWEST_COPIES, MOST_COPIES = 4, 2, 8  # In each condition, an enrolment has a copy for every two seconds.
ORIGINAL_WEIGHT = 0.3  # Of the recording itself in each condition's mean, where the copies together weigh 1.


@contextmanager
def naming(network: Path) -> Iterator[None]:
    """Add the file's name and the remedy to an error about a network."""
    try:
        yield
    except InputError as error:
        remedy = "give a whole 3D-Speaker or WeSpeaker file"
        raise InputError(f"{network} is no usable speaker network, as {error}; {remedy}") from error


class NetworkExtractor(Extractor):
    """Gives the unit embedding of a recording's speech."""

    def __init__(self, network: Path) -> None:
        graph = network.read_bytes()
        with naming(network):
            self.network = Network(graph)
        self.options = self.network.features.options
        self.sample_rate, self.features = self.options.rate, f"FBANK{self.options.num_mel_bins}"
        self.label = f"network {hashlib.sha256(graph).hexdigest()[:10]}"
        self.output_shape: Shape = (self.network.dim,)

    def extract(self, samples: np.ndarray) -> np.ndarray:
        return self.embedding(samples)

    def embedding(self, samples: np.ndarray) -> np.ndarray:
        """Return the network's unit embedding of all frames but digital silence, or raise UnusableAudio.

        Networks are trained on speech with its pauses, and err more on short utterances without them.
        """
        activity = Activity(samples, self.sample_rate)
        activity.speech(0, check_noise=False)  # It refuses what is too short or holds no speech.
        audible = np.flatnonzero(activity.power)
        pieces = np.array_split(audible, -(-len(audible) // LONGEST_PIECE))
        total = sum(self.network(self.network.features.log_mel(samples, frames)[None]) for frames in pieces)
        return unit_length(np.asarray(total))[0]

    def embed_windows(self, samples: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
        """Return the unit embeddings (windows, dim) of `length` samples from each start, speech or not.

        Windows that overlap share their features, and several are run at once.
        """
        frames = starts[:, None] // self.options.shift + np.arange(self.options.count(length))
        embeddings = np.empty((len(starts), self.network.dim), np.float32)
        for batch in slices(len(starts), max(1, LONGEST_PIECE // 2 // frames.shape[1])):
            needed, places = np.unique(frames[batch], return_inverse=True)
            embeddings[batch] = self.network(self.network.features.log_mel(samples, needed)[places])
        return embeddings


class InBandAugmenter(Augmenter):
    """Makes handset copies, and all copies of narrowband speech, at 8 kHz, so that no noise fills their upper band."""

    def __call__(self, samples: np.ndarray, condition: str, rng: np.random.Generator) -> np.ndarray:
        rate = NARROW_BAND if condition == "handset" or is_narrowband(samples, self.rate) else self.rate
        return _resampled(Augmenter(rate)(_resampled(samples, self.rate, rate), condition, rng), rate, self.rate)


class AccompaniedExtractor(NetworkExtractor):
    """Gives packed Heard arrays. The companion's extractor hears every enrolment, and the tests that are narrowband."""

    def __init__(self, network: Path, *companion: Path) -> None:
        super().__init__(network)
        self.companion, self.augment = load_extractor(companion), InBandAugmenter(self.sample_rate)
        self.placeholder = np.ones((1, self.companion.output_shape[-1] or 0))
        self.label = f"{self.label} beside {self.companion.label}"
        self.output_shape = None, Heard.own_columns(self.network.dim) + self.placeholder.size

    def extract(self, samples: np.ndarray) -> np.ndarray:
        heard = self.unaccompanied(samples)
        if heard.band == NARROW:
            with suppress(UnusableAudio):
                middle = _middle(samples, COMPANION_SECONDS * self.sample_rate)
                array = self.companion.embed(_resampled(middle, self.sample_rate, self.companion.sample_rate))
                heard = heard._replace(accompanied=True, companion=np.atleast_2d(array))
        return heard.packed()

    def embed_enrolment(self, samples: np.ndarray) -> np.ndarray:
        """The copies are seeded by the samples, so a recording gives the same array under any name."""
        heard, samples = self.unaccompanied(samples), _middle(samples, COPIED_SECONDS * self.sample_rate)
        speech, rng = detect_speech(samples, self.sample_rate, VAD_MARGIN, check_noise=False), seeded(samples)
        count = np.clip(round(heard.seconds / 2), FEWEST_COPIES, MOST_COPIES)
        for row, condition in enumerate(CONDITIONS[1:], 1):
            heard.vectors[row] *= ORIGINAL_WEIGHT
            for _ in range(count):
                piece = random_piece(samples, speech, self.sample_rate, COPY_SECONDS, rng)
                with suppress(UnusableAudio):  # The noise drowned this copy.
                    heard.vectors[row] += self.embedding(self.augment(piece, condition, rng)) / count
        array = self.companion.embed_enrolment(_resampled(samples, self.sample_rate, self.companion.sample_rate))
        return heard._replace(accompanied=True, companion=np.atleast_2d(array)).packed()

    def unaccompanied(self, samples: np.ndarray) -> Heard:
        """Return a test recording as the network alone hears it."""
        vectors = np.tile(self.embedding(samples), (len(CONDITIONS), 1))
        band = NARROW if is_narrowband(samples, self.sample_rate) else WIDE
        return Heard(vectors, len(samples) / self.sample_rate, band, False, self.placeholder)


def _resampled(samples: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)


def _middle(samples: np.ndarray, length: int) -> np.ndarray:
    return samples[max(0, len(samples) - length) // 2 :][:length]
