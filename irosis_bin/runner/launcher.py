"""Kaldi's launcher contract: [options] [JOB=1:N] LOG COMMAND..., on this machine or on Slurm."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from irosis_bin.errors import InputError
from irosis_bin.parallel import core_count
from irosis_bin.runner.processes import run_commands

MOST_JOBS = 1_000_000
JOB_RANGE = re.compile(r"([A-Za-z_]\w*)=(\d{1,9})(?::(\d{1,9}))?")
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

# One task, under either scheduler. A task that leaves no status file has failed.
TASK = r"""
job=${1:-$SLURM_ARRAY_TASK_ID}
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

# Detached, so it survives whatever kills the launcher. When its input closes it clears the queue of our tasks, and
# until then it holds the experiment's lock.
SLURM_GUARD = """
exec 3<&0
{
  read -r <&3 && exit
  scancel --name="$1"
  while [ -n "$(squeue --noheader --name="$1")" ]; do sleep 0.2; scancel --name="$1"; done
} &
"""


def number_option(options: Mapping[str, str], name: str, default: int) -> int:
    value = options.get(name, str(default))
    if not re.fullmatch("[1-9][0-9]{0,8}", value):
        raise InputError(f"{name} must be a whole number above zero, not {value!r}")
    return int(value)


class Request(NamedTuple):
    options: dict[str, str]
    variable: str
    jobs: range
    log: str
    command: str

    def number(self, option: str, default: int) -> int:
        return number_option(self.options, option, default)

    def log_of(self, job: int | str) -> Path:
        return Path(self.log.replace(self.variable, str(job)) if self.variable else self.log)


def parse_request(words: Sequence[str]) -> Request:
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
    """Kaldi's rule: a word with no space is shell, so that "|" makes a pipe; any other is quoted."""
    if re.fullmatch(r"\S+", word):
        return word
    return shlex.quote(word) if '"' in word else f'"{word}"'


def thread_exports(threads: int) -> str:
    return "export " + " ".join(f"{name}={threads}" for name in THREAD_VARIABLES)


def read_statuses(folder: Path) -> dict[int, int]:
    names = (name.partition(".code-") for name in os.listdir(folder))
    return {int(job): int(code) for job, _, code in names if code}


def run_locally(request: Request, script: Path) -> None:
    limit = request.number("--max-jobs-run", max(1, core_count() // request.number("--num-threads", 1)))
    run_commands([["bash", str(script), str(job)] for job in request.jobs], limit)


def run_on_slurm(request: Request, script: Path) -> None:
    if not shutil.which("sbatch"):
        raise InputError("sbatch is not on PATH; run on a Slurm login node, or use run.sh as the launcher")
    name = script.parent.name.lstrip(".")
    limit = request.number("--max-jobs-run", len(request.jobs))
    others = {key: value for key, value in request.options.items() if key not in ("--max-jobs-run", "--num-threads")}
    sbatch = [
        *("sbatch", "--wait", "--quiet", "--no-requeue", f"--cpus-per-task={request.number('--num-threads', 1)}"),
        *(key + ("=" if key.startswith("--") else "") + value if value else key for key, value in others.items()),
        f"--job-name={name}",
        f"--array={request.jobs[0]}-{request.jobs[-1]}%{limit}",
        f"--output={str(script.parent).replace('%', '%%')}/%a.slurm",
        str(script),
    ]
    guard = subprocess.Popen(
        ["bash", "-c", SLURM_GUARD, "guard", name],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        close_fds=False,
        start_new_session=True,
    )
    guard.wait()

    def all_reported() -> bool:
        return len(read_statuses(script.parent)) == len(request.jobs)

    try:
        run_commands(
            [sbatch], 1, tick=all_reported
        )  # By itself, sbatch --wait can take half a minute to notice the end.
    finally:
        guard.communicate(b"\n" if all_reported() else b"")
    codes = read_statuses(script.parent)
    for job in request.jobs:
        if codes.get(job) != 0:
            said = script.parent / f"{job}.slurm"
            with open(request.log_of(job), "ab") as log:
                log.write(said.read_bytes() if said.exists() else b"")
                log.write(
                    b"" if job in codes else b"slurm.sh: error: the task was cancelled, killed or never started\n"
                )


def launch(request: Request, on_slurm: bool) -> list[int]:
    """Run every job to its end, and return those that failed."""
    for job in request.jobs:
        request.log_of(job).parent.mkdir(parents=True, exist_ok=True)
        request.log_of(job).write_bytes(b"")
    first_log = request.log_of(request.jobs[0]).absolute()
    statuses = first_log.with_name(f".{re.sub(r'[^A-Za-z0-9_].*', '', first_log.name)}.{os.urandom(6).hex()}")
    threads = request.number("--num-threads", 1)
    settings = {"variable": request.variable, "log": request.log, "command": request.command}
    settings |= {"threads": str(threads), "statuses": str(statuses)}
    lines = ["#!/usr/bin/env bash", *(f"{name}={shlex.quote(value)}" for name, value in settings.items())]
    statuses.mkdir()
    try:
        (statuses / "task.sh").write_bytes(os.fsencode("\n".join([*lines, thread_exports(threads), TASK])))
        (run_on_slurm if on_slurm else run_locally)(request, statuses / "task.sh")
        codes = read_statuses(statuses)
        return [job for job in request.jobs if codes.get(job) != 0]
    finally:
        shutil.rmtree(statuses, ignore_errors=True)
