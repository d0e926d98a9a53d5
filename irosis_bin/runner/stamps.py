"""Done-stamps: what a step's folder was made from, and what it held when the step ended."""

import json
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from irosis_bin.io.atomic import write_text
from irosis_bin.runner.fingerprints import audio_fingerprint, fingerprint
from irosis_bin.runner.version import VERSION

State = dict[str, str]


def describe_sources(inputs: Sequence[str], audio: Sequence[str], options: Sequence[str]) -> dict[str, State]:
    files: State = {}
    for path in inputs:
        files |= fingerprint(Path(path).resolve())
    for path in audio:
        files |= audio_fingerprint(Path(path).resolve())
    settings = {"the IROSIS version": VERSION}
    for option in options:
        name, _, value = option.partition("=")
        key = f"option {name}"
        settings[key] = f"{settings[key]} {value}" if key in settings else value
    return {"settings": settings, "inputs": files}


def changed_keys(old: State, new: State) -> list[str]:
    return [key for key in new | old if old.get(key) != new.get(key)]


class Stamp:
    """`.STEP.done` in the step's folder. While the step is unfinished, `.STEP.begun/` holds its plan and receipts."""

    def __init__(self, folder: str | Path, step: str) -> None:
        self.folder = Path(folder).resolve()
        self.done = self.folder / f".{step}.done"
        self.begun = self.folder / f".{step}.begun"
        self.plan = self.begun / "plan"

    def staleness(self, sources: dict[str, State], outputs: Sequence[str]) -> str | None:
        """Why the step must run, or None."""
        try:
            old = json.loads(self.done.read_bytes())
            settings, inputs, made = old["settings"], old["inputs"], old["outputs"]
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return "an earlier run did not finish" if self.begun.exists() else "it has not been made yet"
        reasons = [
            f"{key} changed from {settings.get(key, '')!r} to {sources['settings'].get(key, '')!r}"
            for key in changed_keys(settings, sources["settings"])
        ]
        for key in changed_keys(inputs, sources["inputs"]):
            event = "is a new input" if key not in inputs else "changed"
            reasons.append(f"{key} {event if key in sources['inputs'] else 'is no longer an input'}")
        if not reasons and list(inputs) != list(sources["inputs"]):
            reasons = ["its inputs changed places"]
        if not reasons:
            reasons = [f"{key} is missing or was altered" for key in changed_keys(made, self._outputs(outputs))]
        return "; ".join(reasons[:3]) + (f"; and {len(reasons) - 3} more" if len(reasons) > 3 else "") or None

    def begin(self, sources: dict[str, State], outputs: Sequence[str]) -> None:
        if self.done.exists():
            shutil.rmtree(self.begun, ignore_errors=True)
            self.done.unlink()
        for folder in {self.folder, *((self.folder / name).parent for name in outputs)}:
            for partial in folder.glob(".*.partial"):
                partial.unlink()
        write_text(self.plan, json.dumps({**sources, "outputs": list(outputs)}))

    def end(self) -> None:
        """The inputs are recorded as they were at the beginning, so an edit made meanwhile is still noticed."""
        plan = json.loads(self.plan.read_bytes())
        write_text(self.done, json.dumps(plan | {"outputs": self._outputs(plan["outputs"])}, indent=1) + "\n")
        shutil.rmtree(self.begun)

    def _outputs(self, names: Sequence[str]) -> State:
        return {key: state for name in names for key, state in fingerprint(self.folder / name).items()}


def record_stage_time(table: Path, stage: str) -> None:
    """`stage` is "number<TAB>title<TAB>start time". Each step that does work brings its stage's row up to date."""
    label, _, start = stage.rpartition("\t")
    seconds = time.time() - float(start.replace(",", "."))  # Bash writes the time with the locale's decimal mark.
    rows = table.read_text(encoding="utf-8").splitlines() if table.exists() else []
    by_number = {int(row.partition("\t")[0]): row for row in [*rows, f"{label}\t{seconds:.1f}"]}
    write_text(table, "".join(by_number[number] + "\n" for number in sorted(by_number)))
