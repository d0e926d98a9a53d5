"""Write inputs for measuring at scale: vectors for egs/embeddings, or a data directory repeated under new names.

The vectors go to OUT/{train,enroll,test}, with a sparse list OUT/trials. docs/speed.md has the commands.

Example:
  python tests/benchmarks/large_inputs.py vectors
  python tests/benchmarks/large_inputs.py --repeat=data/train tenfold
"""

import sys
from pathlib import Path

import numpy as np

from irosis_bin.cli._program import Program
from irosis_bin.io.atomic import write_text
from irosis_bin.io.lists import read_map, write_map
from irosis_bin.io.tables import TableWriter

program = Program(__doc__)
program.option("--repeat", "list this directory's files ten times, in place of drawing vectors", metavar="DIR")
program.argument("out", "folder to write")

COPIES, DIM, GALLERY, TRIALS_A_TEST = 10, 200, 10_000, 10


def repeat(source, out):
    recordings, speakers = read_map(source / "wav.scp"), read_map(source / "utt2spk")
    write_map(out / "wav.scp", {f"{n}-{key}": path for n in range(COPIES) for key, path in recordings.items()})
    write_map(out / "utt2spk", {f"{n}-{key}": f"{n}-{who}" for n in range(COPIES) for key, who in speakers.items()})


def draw(out):
    """60,000 background vectors of 2,500 speakers, and one enrolment and one test vector of each of the gallery."""
    rng = np.random.default_rng(0)
    background, gallery = (0.5 * rng.standard_normal((count, DIM), np.float32) for count in (2500, GALLERY))
    for name, prefix, centres, each in (
        ("train", "b", background, 24),
        ("enroll", "s", gallery, 1),
        ("test", "s", gallery, 1),
    ):
        speakers = {f"{prefix}{row}-{name}{take}": row for row in range(len(centres)) for take in range(each)}
        write_map(out / name / "utt2spk", {key: f"{prefix}{row}" for key, row in speakers.items()})
        with TableWriter(f"ark,scp:{out / name}/xvector.ark,{out / name}/xvector.scp") as writer:
            for key, row in speakers.items():
                writer.write(key, centres[row] + rng.standard_normal(DIM, np.float32))
    lines = (
        f"s{(test + step) % GALLERY} s{test}-test0 {'non' * bool(step)}target\n"
        for test in range(GALLERY)
        for step in [0, *1 + rng.choice(GALLERY - 1, TRIALS_A_TEST - 1, replace=False)]
    )
    write_text(out / "trials", "".join(lines))


@program.main
def main(args):
    repeat(Path(args.repeat), Path(args.out)) if args.repeat else draw(Path(args.out))


if __name__ == "__main__":
    sys.exit(main())
