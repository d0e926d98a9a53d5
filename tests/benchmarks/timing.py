"""Running the commands of a benchmark, timing them, and the table of results."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from irosis_bin.errors import InputError
from irosis_bin.runner.launcher import THREAD_VARIABLES

ROOT = Path(__file__).parents[2]


class Machine:
    """Runs shell commands in `folder` on `cores` cores. Both sides get the environment that the recipes set."""

    def __init__(self, folder, cores):
        self.folder, self.cores = folder, cores
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = os.environ | {"PATH": path, "SETTINGS": str(ROOT / "utils/environment.sh")}

    def run(self, *commands):
        """Wall seconds of the commands in turn. One that holds JOB runs once on each core; any other gets them all."""
        script = ['. "$SETTINGS"', "set -e -o pipefail"]
        jobs = range(1, self.cores + 1)
        for command in commands:
            copies = [command.replace("JOB", str(job)) for job in jobs] if "JOB" in command else [command]
            script.append("export " + " ".join(f"{name}={self.cores // len(copies)}" for name in THREAD_VARIABLES))
            script += [f"{copy} & job{index}=$!" for index, copy in enumerate(copies)]
            script += [f"wait $job{index}" for index in range(len(copies))]
        start = time.perf_counter()
        done = subprocess.run(
            ["bash", "-c", "\n".join(script)], cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        if done.returncode:
            raise InputError(f"{'; '.join(commands)} failed:\n{done.stderr[-2000:]}")
        return time.perf_counter() - start

    def time(self, *commands):
        """The best of three runs, or of fewer if they are so long that noise hardly counts."""
        seconds = [self.run(*commands)]
        while len(seconds) < 3 and sum(seconds) < 15:
            seconds.append(self.run(*commands))
        return min(seconds)

    def can_run(self, command):
        try:
            self.run(command)
        except InputError:
            return False
        return True

    def write_list(self, name, lines):
        """The whole list as `name`, and a share for each core as `name`.1, `name`.2 and so on."""
        lines = [f"{line}\n" for line in lines]
        (self.folder / name).write_text("".join(lines))
        for job in range(self.cores):
            share = lines[len(lines) * job // self.cores : len(lines) * (job + 1) // self.cores]
            (self.folder / f"{name}.{job + 1}").write_text("".join(share))


@dataclass
class Check:
    text: str
    passed: bool = True


def equal(what, difference, tolerance):
    return Check(f"{what} differ by {difference:.1g}", difference <= tolerance)


def as_likely(ours, theirs):
    return Check(f"held-out log-likelihood {ours:.2f} against {theirs:.2f}", ours >= theirs - 0.1)


def as_accurate(ours, theirs):
    return Check(f"EER {ours:.2f}% against {theirs:.2f}%", ours <= 1.1 * theirs + 0.25)


class Table:
    """Prints a row for each stage and peer as soon as it is known. The lowest ratio of a stage is the one to beat."""

    def __init__(self):
        self.failed = []
        print("| Stage | Work | IROSIS, s | Peer | Peer, s | Ratio | Results |\n|" + " --- |" * 7)

    def add(self, stage, work, ours, peer, result):
        """`result` is the peer's seconds and a Check, or None if it is not installed."""
        cells = "", "", "not installed"
        if result:
            seconds, check = result
            cells = f"{seconds:.1f}", f"{seconds / ours:.1f}", check.text + ("" if check.passed else ": **failed**")
            self.failed += [] if check.passed else [stage]
        print("|", " | ".join([stage, work, f"{ours:.1f}", peer, *cells]), "|", flush=True)
