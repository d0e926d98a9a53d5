"""Run jobs from the command line that Kaldi's launchers take: [options] [JOB=1:N] LOG COMMAND...

One script runs each job, writes its log and leaves a status file. A scheduler only starts that script.
"""

import os
import re
import shlex
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from irosis_bin.errors import InputError
from irosis_bin.parallel import core_count
from irosis_bin.runner.processes import run_commands

MOST_JOBS = 1_000_000
# NFS clients cache a folder's listing for up to 60 s by default. Kaldi's launchers wait this long too.
NFS_SECONDS = 75
JOB_RANGE = re.compile(r"([A-Za-z_]\w*)=(\d{1,9})(?::(\d{1,9}))?")
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

# The script of one job, whose number is $1 plus $2, or $1 plus its index in a Slurm array.
# A job that leaves no status file has failed.
TASK = r"""
job=$(($1 + ${2-$SLURM_ARRAY_TASK_ID}))
if [ -n "$variable" ]; then log=${log//$variable/$job} command=${command//$variable/$job}; fi
{
  printf '# %s\n# Started at %s on %s\n#\n' "$command" "$(date)" "$HOSTNAME"
  "$BASH" -o pipefail -c "$command"
  code=$?
  echo "# Accounting: time=$SECONDS threads=$threads"
  echo "# Ended (code $code) at $(date), elapsed time $SECONDS seconds"
} >"$log" 2>&1 </dev/null || code=1
: >"$statuses/$job.code-$code"
exit "$code"
"""


def number_option(options: Mapping[str, str], name: str, default: int) -> int:
    """Return the option's value, which must be a positive whole number."""
    value = options.get(name, str(default))
    if not re.fullmatch("[1-9][0-9]{0,8}", value):
        raise InputError(f"{name} must be a whole number above zero, not {value!r}")
    return int(value)


class Request(NamedTuple):
    """A parsed command line. `variable`, usually JOB, stands for the job's number in `log` and `command`."""

    options: dict[str, str]
    variable: str
    jobs: range
    log: str
    command: str

    @property
    def threads(self) -> int:
        return self.number("--num-threads", 1)

    def number(self, option: str, default: int) -> int:
        return number_option(self.options, option, default)

    def log_of(self, job: int | str) -> Path:
        return Path(self.log.replace(self.variable, str(job)) if self.variable else self.log)


def parse_request(words: Sequence[str]) -> Request:
    """Parse a launcher's command line. Options may come before or after the job range, as in Kaldi."""
    rest, options, variable, jobs = list(words), dict[str, str](), "", range(1, 2)
    while rest:
        if rest[0].startswith("-"):
            name, equals, value = rest.pop(0).partition("=")
            takes_next = not equals and rest and not rest[0].startswith("--") and not JOB_RANGE.fullmatch(rest[0])
            options[name.replace("_", "-")] = rest.pop(0) if takes_next else value
        elif match := JOB_RANGE.fullmatch(rest[0]):
            variable, jobs = match[1], range(int(match[2]), int(match[3] or match[2]) + 1)
            if not 0 < len(jobs) <= MOST_JOBS or jobs[0] < 1:
                raise InputError(f"bad job range {rest[0]}; jobs count upwards from 1, to at most {MOST_JOBS}")
            rest.pop(0)
        else:
            break
    if len(rest) < 2:
        raise InputError("expected [options] [JOB=1:N] LOG COMMAND...")
    if len(jobs) > 1 and variable not in rest[0]:
        raise InputError(f"{len(jobs)} jobs cannot share the log {rest[0]}; put {variable} in its name")
    return Request(options, variable, jobs, rest[0], " ".join(map(requote, rest[1:])))


def requote(word: str) -> str:
    """Quote a word as Kaldi's launchers do: only if it holds a space, so that a bare "|" still makes a pipe."""
    if re.fullmatch(r"\S+", word):
        return word
    return shlex.quote(word) if '"' in word else f'"{word}"'


def thread_exports(threads: int) -> str:
    """Return the shell line that limits OpenMP and the BLAS libraries to this many threads."""
    return "export " + " ".join(f"{name}={threads}" for name in THREAD_VARIABLES)


def read_statuses(folder: Path) -> dict[int, int]:
    """Return the exit code of each job that has ended. It is in the status file's name, so no file is read."""
    names = (name.partition(".code-") for name in os.listdir(folder))
    return {int(job): int(code) for job, _, code in names if code}


def wait_for_files(folder: Path, arrived: Callable[[], bool]) -> None:
    """Wait until `arrived()`, or for NFS_SECONDS: a file written on another node may take that long to show here."""
    deadline, pause = time.monotonic() + NFS_SECONDS, 0.1
    while not arrived() and time.monotonic() < deadline:
        with suppress(OSError):  # Changing the folder makes NFS drop its cached listing. A full disk prevents it.
            (folder / ".refresh").touch()
            (folder / ".refresh").unlink()
        time.sleep(pause := min(2 * pause, 3))


def run_locally(request: Request, script: Path) -> None:
    limit = request.number("--max-jobs-run", max(1, core_count() // request.threads))
    run_commands([["bash", str(script), "0", str(job)] for job in request.jobs], limit)


def launch(request: Request, scheduler: Callable[[Request, Path], None]) -> list[int]:
    """Write the jobs' script, have the scheduler run every job to its end, and return the jobs that failed."""
    for job in request.jobs:
        request.log_of(job).parent.mkdir(parents=True, exist_ok=True)
        request.log_of(job).write_bytes(b"")
    first_log = request.log_of(request.jobs[0]).absolute()
    statuses = first_log.with_name(f".{re.sub(r'[^A-Za-z0-9_].*', '', first_log.name)}.{os.urandom(6).hex()}")
    settings = {"variable": request.variable, "log": request.log, "command": request.command}
    settings |= {"threads": str(request.threads), "statuses": str(statuses)}
    lines = ["#!/usr/bin/env bash", *(f"{name}={shlex.quote(value)}" for name, value in settings.items())]
    statuses.mkdir()
    try:
        (statuses / "task.sh").write_bytes(os.fsencode("\n".join([*lines, thread_exports(request.threads), TASK])))
        scheduler(request, statuses / "task.sh")
        codes = read_statuses(statuses)
        return [job for job in request.jobs if codes.get(job) != 0]
    finally:
        shutil.rmtree(statuses, ignore_errors=True)
