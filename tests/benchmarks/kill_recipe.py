"""Disturb a tiny custom recipe at seeded random moments, and check that it always ends as an undisturbed run does.

kill   SIGKILL to the recipe's whole process group
disk   from that moment on, no file of the run can grow past a few bytes (Linux only)
rival  a second run starts in the same experiment, and must be refused

Each round starts an experiment, and reruns it after each of several faults until it is finished.

Example:
  python tests/benchmarks/kill_recipe.py --system=jfa --faults=kill --count=50 /tmp/kills
"""

import itertools
import os
import random
import resource
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from irosis_bin.cli import synthesize_voices
from irosis_bin.cli._program import Program
from irosis_bin.runner.recipes import programs_folder, shell_root

SPEECH = "--background=10 --enrolled=3 --strangers=1 --test-sessions=2 --recordings=1 --seconds=2"
ONCE = "--iterations=1"
OPTIONS = {
    "jfa": ["--features=MFCC12_CMN", "--gaussians=4", *(f"--{part}-opts={ONCE}" for part in ("ubm", "v", "u"))],
    "default": ["--examples=60", "--network-opts=--steps=2"],
}
RESULTS = "scores", "decisions", "threshold", "metrics.json"


class Recipe:
    """Its first run is the undisturbed one, and gives the results to expect and the times of the progress lines."""

    def __init__(self, folder, system, *options):
        assert synthesize_voices.main([*SPEECH.split(), folder]) == 0
        self.folder = Path(folder)
        self.words = [f"--system={system}", *OPTIONS[system], *options, "--train=train", "--enroll=enroll", "test"]
        with self.start("undisturbed") as run:
            self.times = [time.monotonic() for line in run.stdout if is_progress(line)] + [time.monotonic()]
        assert run.returncode == 0
        self.expected = self.results("undisturbed")

    def start(self, exp):
        settings = {"PATH": f"{programs_folder()}{os.pathsep}{os.environ['PATH']}", "OMP_NUM_THREADS": "1"}
        settings["PYTHONDONTWRITEBYTECODE"] = "1"  # Under a limit on file size, Python would cache cut-off modules.
        # With SIGXFSZ ignored, a write past the limit fails as on a full disk.
        command = ["bash", "-c", 'trap "" XFSZ; exec "$@"', "-", shell_root() / "egs/custom/run.sh", f"--exp={exp}"]
        return subprocess.Popen(
            [*command, *self.words],
            cwd=self.folder,
            env=os.environ | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def results(self, exp):
        return {name: (self.folder / exp / "results/test" / name).read_text() for name in RESULTS}

    def round(self, exp, faults, rng):
        """The last words of each run that a fault reached. A moment is a progress line and a delay after it."""
        moments = sorted(rng.uniform(self.times[0], self.times[-1]) for _ in faults)
        outcomes = []
        # A rival leaves the run to finish, so it comes last.
        for fault, moment in zip(sorted(faults, key=lambda fault: fault is rival), moments, strict=True):
            passed = [each for each in self.times if each <= moment]
            with self.start(exp) as run:
                list(itertools.islice(filter(is_progress, run.stdout), len(passed)))
                time.sleep(moment - passed[-1])
                reached = run.poll() is None and fault(self, run, exp, rng)
                said = run.stdout.read()
            assert "Traceback" not in said, said
            assert run.returncode or self.results(exp) == self.expected, f"{exp} seems finished, with other results"
            if reached:
                outcomes.append(f"{fault.__name__} after line {len(passed)}: status {run.returncode} {said[-400:]!r}")
        with self.start(exp) as run:
            said = run.stdout.read()
        assert run.returncode == 0, said
        assert self.results(exp) == self.expected, f"{exp} has other results"
        return outcomes


def is_progress(line):
    """Every step prints one such line, whether it works or is up to date."""
    return line.startswith(("Stage", "  "))


def kill(recipe, run, exp, rng):
    os.killpg(run.pid, signal.SIGKILL)
    return run.wait() == -signal.SIGKILL


def disk(recipe, run, exp, rng):
    room = rng.choice([0, 100, 4096])
    for process in psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            process.rlimit(resource.RLIMIT_FSIZE, (room, room))
    return True


def rival(recipe, run, exp, rng):
    os.killpg(run.pid, signal.SIGSTOP)  # Or it might be over before its rival has started.
    try:
        with recipe.start(exp) as second:
            said = second.stdout.read()
        reached = run.poll() is None
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGCONT)
    assert not reached or (second.returncode and "in use by another run" in said), said
    return reached


program = Program(__doc__)
program.option("--system", "the system to train", "jfa", choices=tuple(OPTIONS))
program.option("--faults", "kill, disk or rival, or several with commas", "kill")
program.option("--count", "faults in all", 50)
program.option("--per-round", "faults in one experiment", 10)
program.option("--seed", "of the moments", 0)
program.argument("folder", "a new folder to work in")


@program.main
def main(args):
    recipe, rng, done = Recipe(args.folder, args.system, "--nj=2"), random.Random(args.seed), 0
    kinds = itertools.cycle({"kill": kill, "disk": disk, "rival": rival}[name] for name in args.faults.split(","))
    number = 0
    while done < args.count:
        number, faults = number + 1, list(itertools.islice(kinds, min(args.per_round, args.count - done)))
        outcomes = recipe.round(f"round{number}", faults, rng)
        done += len(outcomes)
        print(*outcomes, f"round {number} ended as the undisturbed run; {done} faults so far", sep="\n", flush=True)


if __name__ == "__main__":
    raise SystemExit(main())
