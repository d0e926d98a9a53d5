"""Keeping an experiment's `results` folder true: what an earlier run left there is moved aside."""

import json
import logging
import re
import shutil
from pathlib import Path

from irosis_bin.errors import InputError
from irosis_bin.runner.fingerprints import counts_by_time, difference, fingerprint
from irosis_bin.runner.stamps import read_record

log = logging.getLogger(__name__)

# The folders that results are made from. "data" is left out, as other experiments may share and rewrite it.
MADE_FROM = "model", "speakers", "raw"
# What is moved to make way for another system. The model names the system, so it goes last in case we are interrupted.
OF_A_SYSTEM = "results", "outdated", "report.html", "settings", "skipped", "model"


def why_outdated(results: Path) -> str | None:
    """Return why EXP/results/<test> no longer matches the rest of EXP, or None. Deleted files are no reason."""
    if any(results.glob(".*.begun")) and not any(results.glob(".*.done")):
        return "the run that was making it did not finish"
    exp = results.resolve().parent.parent
    for record in filter(None, map(read_record, results.glob(".*.done"))):
        old_exp = Path(record["folder"]).parent.parent
        for path, was in record["inputs"]:
            if not any(Path(path).is_relative_to(old_exp / name) for name in MADE_FROM):
                continue
            now = exp / Path(path).relative_to(old_exp)
            # In a copy that no recipe has opened yet, archives have other times.
            comparable = now.exists() if exp == old_exp else now.is_file() and not counts_by_time(now)
            if comparable and difference(was, fingerprint(now)):
                return f"{now} has changed since"
        for line in (exp / "settings").read_text(errors="replace").splitlines() if (exp / "settings").exists() else ():
            name, _, value = line.partition(" ")
            if name in ("norm", "false-alarm") and record["settings"].get(f"option {name}", value) != value:
                return f"--{name} has changed since"
    return None


def refuse_outdated(results: Path) -> None:
    if reason := why_outdated(results):
        raise InputError(f"{results} is out of date: {reason}; run the recipe again with this test set")


def set_aside_outdated(exp: Path) -> None:
    """Move each test set's results that are out of date to EXP/outdated/<test>."""
    for results in sorted(exp.glob("results/*/")):
        if reason := why_outdated(results):
            _move(results, exp / "outdated" / results.name)
            log.warning("%s is out of date, as %s; moved it to %s", results, reason, exp / "outdated")


def set_aside_other_system(exp: Path, system: str) -> None:
    """If EXP/model is of another system, move it with its results and report to EXP/systems/<that system>."""
    try:
        earlier = str(json.loads((exp / "model/manifest.json").read_bytes())["system"])
    except (OSError, ValueError, KeyError, TypeError):
        return
    if earlier != system:
        set_aside_outdated(exp)
        kept = exp / "systems" / re.sub(r"[^\w+-]", "_", earlier)
        for name in OF_A_SYSTEM:
            if (exp / name).exists():
                _move(exp / name, kept / name)
        for done in kept.glob("results/*/.*.done"):  # They describe the files of the experiment that they have left.
            done.unlink()
        log.info("the model and results of %s are kept in %s", earlier, kept)


def _move(source: Path, target: Path) -> None:
    if target.is_dir():
        shutil.rmtree(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)
