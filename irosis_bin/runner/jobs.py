"""A step's jobs, through any launcher that keeps Kaldi's contract."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import IO

from irosis_bin.errors import InputError
from irosis_bin.io.atomic import write_text
from irosis_bin.parallel import core_count
from irosis_bin.runner.fingerprints import digest, fingerprint
from irosis_bin.runner.launcher import launch, number_option, parse_request, run_locally, thread_exports, wait_for_files
from irosis_bin.runner.logs import Progress, failure_reason, tail, warnings_in
from irosis_bin.runner.processes import in_background, run_commands
from irosis_bin.runner.stamps import Stamp

FULL_DISK_BYTES = 1 << 16
# Kaldi's queue launchers pass on PATH alone. The rest of the environment may hold secrets, so it is not written down.
CARRIED = "PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "NUMBA_CACHE_DIR", "GLIBC_TUNABLES", "OPENBLAS_THREAD_TIMEOUT"
# Kaldi's queue launchers leave their jobs running when they are stopped, so on a node a job watches for its script's
# removal. A scheduler gives each task a process group of its own, so "kill 0" reaches nothing else.
JOB = r"""
[ ! -e "$tickets/$1" ] || exit 0
if [ "${SLURM_JOB_ID-}${JOB_ID-}" != "$submitted_from" ]; then
  (while sleep 1 && [ -e "$tickets/job.sh" ]; do :; done && kill 0) >/dev/null 2>&1 &
  trap 'kill $!' EXIT
fi
unset IROSIS_OWNERS
command=("${command[@]//\{JOB\}/$1}")
printf '#' && printf ' %q' "${command[@]}" && echo
"${command[@]}" || { code=$? && echo "The command ended with status $code." && exit "$code"; }
: >"$tickets/$1"
"""


def launcher_words(cmd: str) -> list[str]:
    try:
        words = [cmd] if os.path.isfile(cmd) else shlex.split(cmd)
    except ValueError as error:
        raise InputError(f"cannot read the launcher {cmd!r}: {error}") from None
    name = words[0] if words else ""
    root = os.environ.get("IROSIS_ROOT", ".")
    # Ours come first: a recipe is also called run.sh, and Kaldi users often have its folder on PATH.
    ours = None if "/" in name else shutil.which(name, path=f"{root}/utils")
    found = ours or shutil.which(name) or shutil.which(os.path.join(root, name))
    if not found:
        raise InputError(
            f"the launcher {name!r} is not on PATH; set --cmd, or train_cmd in cmd.sh, to run.sh or slurm.sh"
        )
    return [found, *words[1:]]


def call_launcher(words: Sequence[str], output: IO[bytes]) -> bool:
    """Run a launcher's command line, and return True if it failed. Our local one needs no process of its own."""
    if words[0] == f"{os.environ.get('IROSIS_ROOT')}/utils/run.sh":
        return bool(launch(parse_request(words[1:]), run_locally))
    return run_commands([words], 1, output) != [0]


def share_cores(launcher: Sequence[str], nj: int, shards: int) -> tuple[int, int]:
    """Threads for each job, and how many jobs may run at once. The launcher's own options can lower both."""
    asked = dict(pairwise(part for word in launcher for part in word.split("=")))
    budget = min(nj, core_count()) if Path(launcher[0]).stem == "run" else nj
    threads = min(max(1, budget // shards), number_option(asked, "--num-threads", core_count()))
    return threads, min(budget // threads, number_option(asked, "--max-jobs-run", shards))


@contextmanager
def plain_path(folder: Path, name: str) -> Iterator[Path]:
    """A path to the folder that launchers can paste into a shell command and replace JOB in.

    That may take a passing link, which goes as near as it can so that cluster nodes see it too.
    """

    def is_plain(path: Path) -> bool:
        return bool(re.fullmatch(r"[\w./+-]+", str(path))) and "JOB" not in str(path)

    if is_plain(folder):
        yield folder
        return
    home = next(path for path in [*folder.parents, Path("/tmp")] if is_plain(path) and os.access(path, os.W_OK))
    link = home / f".irosis-{digest([str(folder), name])}"
    link.unlink(missing_ok=True)
    link.symlink_to(folder)
    try:
        yield link
    finally:
        link.unlink(missing_ok=True)


class Jobs:
    """Shards 1 to N of one command. A finished shard gets a receipt, so an interrupted step does not repeat it.

    A job that ends well leaves a ticket, an empty file named by its number, in a folder that lasts for this run only.
    We turn each ticket into a receipt in the step's stamp: a hash of what the job was given and what it wrote.
    """

    def __init__(self, stamp: Stamp, name: str, shards: int, command: Sequence[str], outputs: Sequence[str]) -> None:
        if not re.fullmatch(r"[\w.+-]+", name) or "JOB" in name or shards < 1:
            raise InputError(
                f"cannot run {shards} jobs named {name!r}; give at least one, and a plain word as the name"
            )
        self.stamp, self.name, self.command, self.outputs = stamp, name, command, outputs
        self.logs = {job: stamp.folder / "log" / f"{name}.{job}.log" for job in range(1, shards + 1)}
        self.tickets = stamp.folder / "log" / f".{name}.jobs-{os.urandom(6).hex()}"
        self.plan = fingerprint(stamp.plan)["content"]
        self.done = {job for job in self.logs if self._has_receipt(job)}

    def run(self, cmd: str, nj: int) -> None:
        launcher = launcher_words(cmd)
        if len(self.done) < len(self.logs):
            self._launch(launcher, *share_cores(launcher, nj, len(self.logs)))
        for warning in warnings_in(self.logs.values()):
            print(warning, file=sys.stderr)

    def _launch(self, launcher: Sequence[str], threads: int, at_once: int) -> None:
        folder = self.tickets.parent
        pending = sorted(self.logs.keys() - self.done)
        earlier_logs = {log: log.read_bytes() for job, log in self.logs.items() if job in self.done and log.exists()}
        progress = Progress(self.name, list(self.logs.values()))
        said, shown = self.tickets / "launcher", set[str]()

        def all_done() -> bool:
            self._write_receipts()
            return len(self.done) == len(self.logs)

        def tick() -> None:
            self._write_receipts()
            for warning in set(warnings_in([said])) - shown:  # Such as why the jobs wait in a queue.
                progress.clear()
                print(warning, file=sys.stderr)
                shown.add(warning)
            progress.show(len(self.done))

        self._write_script(threads)
        try:
            with plain_path(folder, self.name) as plain, open(said, "wb") as output:
                words = ["--num-threads", str(threads)] if threads > 1 else []
                words += ["--max-jobs-run", str(at_once)] if at_once < len(self.logs) else []
                words += [f"JOB={pending[0]}:{pending[-1]}", f"{plain}/{self.name}.JOB.log"]
                words += ["bash", f"{plain}/{self.tickets.name}/job.sh", "JOB"]
                with in_background(tick):
                    failed = call_launcher([*launcher, *words], output)
            if not failed:
                wait_for_files(self.tickets, all_done)
            disk_filled = shutil.disk_usage(folder).free < FULL_DISK_BYTES
            launcher_lines = [line for line in tail(said) if "failed, log is in" not in line]
        finally:
            progress.clear()
            self._write_receipts()
            shutil.rmtree(self.tickets, ignore_errors=True)
            for log, text in earlier_logs.items():
                log.write_bytes(text)
        if failed or len(self.done) < len(self.logs):
            self._report_failure(launcher_lines, disk_filled)

    def _write_script(self, threads: int) -> None:
        for abandoned in self.tickets.parent.glob(f".{self.name}.jobs-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        self.tickets.mkdir(parents=True)
        for job, log in self.logs.items():
            if job in self.done:
                (self.tickets / str(job)).touch()
            else:
                log.unlink(missing_ok=True)
        lines = [
            f"cd {shlex.quote(os.getcwd())} || exit",
            *(f"export {name}={shlex.quote(os.environ[name])}" for name in CARRIED if name in os.environ),
            thread_exports(threads),
            f"tickets={shlex.quote(str(self.tickets))}",
            f"submitted_from={shlex.quote(os.environ.get('SLURM_JOB_ID', '') + os.environ.get('JOB_ID', ''))}",
            f"command=({shlex.join(self.command)})",
        ]
        (self.tickets / "job.sh").write_bytes(os.fsencode("\n".join([*lines, JOB])))

    def _report_failure(self, launcher_lines: Sequence[str], disk_filled: bool) -> None:
        failed = [log for job, log in self.logs.items() if job not in self.done]
        reasons = list(dict.fromkeys("\n".join(failure_reason(log)) for log in failed))[:3]
        sys.stderr.writelines(f"{line}\n" for line in [*launcher_lines, *reasons] if line)
        if disk_filled:  # Then the logs are cut short, too.
            raise InputError(f"the disk of {self.stamp.folder} is full; make room and run again")
        if not failed:
            raise InputError(f"the launcher of the {self.name} jobs failed; run again")
        raise InputError(f"{len(failed)} of {len(self.logs)} {self.name} jobs failed; see {failed[0]}")

    def _receipt(self, job: int) -> str:
        """Return a hash of the step's inputs, the command, the job's part of the split and the job's outputs."""
        names = (name.replace("{JOB}", str(job)) for name in ["split/{JOB}", *self.outputs])
        states = (str(fingerprint(self.stamp.folder / name)) for name in names)
        return digest([self.plan, str(len(self.logs)), *self.command, *states])

    def _has_receipt(self, job: int) -> bool:
        path = self.stamp.begun / f"{self.name}.{job}"
        return path.exists() and path.read_text() == self._receipt(job)

    def _write_receipts(self) -> None:
        for job in {int(name) for name in os.listdir(self.tickets) if name.isdecimal()} - self.done:
            self.done.add(job)
            if self.outputs:
                write_text(self.stamp.begun / f"{self.name}.{job}", self._receipt(job))
