"""Join the single words of Speech Commands into recordings of a few seconds: OUT/train and OUT/dev.

Each word is cut out of its second of audio. A third of the people with many words go to OUT/dev, to choose settings on.

Example:
  irosis-run-script -- local/join_words.py speech_commands exp/words
"""

import hashlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import soundfile
from common import Recording, files_below, labelled, write_sets

from irosis_bin.cli._program import Arguments, Program
from irosis_bin.errors import UnusableAudio
from irosis_bin.features.vad import detect_speech
from irosis_bin.io.audio import load_audio
from irosis_bin.limits import WIDE_BAND
from irosis_bin.scoring.cohort import shuffled

FEWEST_WORDS, MANY_WORDS = 3, 20
WORDS_A_RECORDING = {"train": 12, "dev": 4}
MARGIN = 8  # Frames that are kept on either side of a word.

program = Program(__doc__)
program.argument("corpus", "folder with files named <speaker>_nohash_<n>.wav, at any depth; copies count once")
program.argument("out", "folder to write")


def read_words(corpus: str) -> dict[str, dict[str, np.ndarray]]:
    """Return each speaker's words by their checksums, without the silence around them."""
    words: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for path in files_below(corpus, (".wav",)):
        if "_nohash_" in path.name:
            with suppress(UnusableAudio):
                samples = load_audio(path, WIDE_BAND)
                frames = np.flatnonzero(detect_speech(samples, WIDE_BAND, MARGIN, check_noise=False))
                word = samples[frames[0] * WIDE_BAND // 100 : (frames[-1] + 2) * WIDE_BAND // 100]
                words[path.name.partition("_")[0]][hashlib.sha256(samples.tobytes()).hexdigest()] = word - word.mean()
    return words


@program.main
def main(args: Arguments) -> None:
    words = {name: own for name, own in read_words(args.corpus).items() if len(own) >= FEWEST_WORDS}
    dev = shuffled(name for name, own in words.items() if len(own) >= MANY_WORDS)[::3]
    (audio := Path(args.out, "audio").absolute()).mkdir(parents=True, exist_ok=True)
    sets: dict[str, dict[str, Recording]] = {part: {} for part in WORDS_A_RECORDING}
    for name, own in words.items():
        part, ordered = "dev" if name in dev else "train", [own[checksum] for checksum in sorted(own)]
        count = -(-len(ordered) // WORDS_A_RECORDING[part])
        for number in range(count):
            path = audio / f"{name}-{number}.wav"
            soundfile.write(path, np.concatenate(ordered[number::count]) / 2**15, WIDE_BAND)
            sets[part][path.stem] = Recording(str(path), name, name)
    write_sets(args.out, **{part: labelled(recordings, recordings) for part, recordings in sets.items()})


if __name__ == "__main__":
    raise SystemExit(main())
