"""Where a folder may be written: never over its input, inside a user's speech, or on top of other files."""

from pathlib import Path

from irosis_bin.errors import InputError


def refuse_overwriting(out: str | Path, *sources: str | Path) -> None:
    if Path(out).resolve() in [Path(source).resolve() for source in sources]:
        raise InputError(f"{out} is both input and output; write to another directory")


def refuse_inside(out: str | Path, speech: str | Path) -> None:
    if Path(out).resolve().is_relative_to(Path(speech).resolve()):
        raise InputError(f"{out} would lie inside {speech}, which is never written to; put it elsewhere")


def refuse_occupied(out: str | Path) -> None:
    if Path(out).exists() and (not Path(out).is_dir() or any(Path(out).iterdir())):
        raise InputError(f"{out} exists and is not an empty folder; name a new one")
