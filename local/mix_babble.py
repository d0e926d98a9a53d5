"""Write clips of babble, in which three to eight people talk at once, to train with as noise.

Example:
  irosis-run-script -- local/mix_babble.py data/train noises/babble
"""

from pathlib import Path

import numpy as np
import soundfile

from irosis_bin.cli._program import Arguments, Program, size
from irosis_bin.io.audio import load_audio
from irosis_bin.io.folders import read_speech_dir
from irosis_bin.limits import WIDE_BAND

LENGTH = 10 * WIDE_BAND

program = Program(__doc__)
program.option("--clips", "number of ten-second clips", 60, type=size)
program.argument("speech", "data directory whose wav.scp names plain files")
program.argument("out", "folder to write")


@program.main
def main(args: Arguments) -> None:
    paths = sorted(read_speech_dir(args.speech, labelled=True, check_audio=False).lists["wav.scp"].values())
    rng = np.random.default_rng(0)
    Path(args.out).mkdir(parents=True, exist_ok=True)
    for number in range(args.clips):
        talkers = [load_audio(Path(path), WIDE_BAND) for path in rng.choice(paths, rng.integers(3, 9))]
        babble = np.sum([np.resize(np.roll(x, rng.integers(len(x))), LENGTH) / x.std() for x in talkers], axis=0)
        soundfile.write(Path(args.out, f"{number}.wav"), babble / np.abs(babble).max(), WIDE_BAND)


if __name__ == "__main__":
    raise SystemExit(main())
