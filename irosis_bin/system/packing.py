"""Writing a model folder."""

import os
import shutil
from pathlib import Path

from irosis_bin.errors import InputError
from irosis_bin.io.origins import check_origin
from irosis_bin.system import cohort as cohort_files
from irosis_bin.system.manifest import BACKEND, COHORT, EXTRACTOR, FRONTEND, MANIFEST, UBM, Manifest
from irosis_bin.system.pipeline import Pipeline


def pack_model(
    folder: Path,
    system: str,
    norm: str,
    frontend: Path,
    ubm: Path | None,
    extractor: Path | None,
    backend: Path,
    cohort: Path | None,
) -> None:
    pipeline = Pipeline.load(frontend, ubm, extractor, backend)
    calibrated = pipeline.takes == "embeddings"
    if calibrated and (cohort or norm not in ("gallery", "none")):
        raise InputError("the default system holds its own cohort; give --norm=gallery or none, and no --cohort")
    if not calibrated and (not cohort or norm == "gallery"):
        raise InputError(f"{backend} is not calibrated; give --cohort, and a --norm other than gallery")
    front = pipeline.front.frontend
    manifest = Manifest(system, front.name, front.sample_rate, pipeline.takes, norm, calibrated)
    if cohort:
        check_origin(str(cohort / cohort_files.MODELS), pipeline.backend.label)
    files = {FRONTEND: frontend, UBM: ubm, EXTRACTOR: extractor, BACKEND: backend}
    files |= {f"{COHORT}/{name}": cohort and cohort / name for name in cohort_files.FILES}
    for source in files.values():
        if source and source.suffix != ".origin" and not source.is_file():
            raise InputError(f"there is no {source}; make the cohort again with irosis-make-cohort")
    if any(source and source.resolve() == (folder / name).resolve() for name, source in files.items()):
        raise InputError(f"some of the parts lie in {folder} itself; pack them into another folder")
    (folder / MANIFEST).unlink(missing_ok=True)  # Without it, a half-written folder does not pass for a model.
    for name, source in files.items():
        (folder / name).unlink(missing_ok=True)
        if source and source.exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            _link_or_copy(source, folder / name)
    manifest.write(folder)


def copy_model(source: Path, target: Path) -> None:
    """A real copy, safely on disk, so that nothing done to the source can change it. It replaces any in `target`."""
    for name in FRONTEND, UBM, EXTRACTOR, BACKEND, *(f"{COHORT}/{name}" for name in cohort_files.FILES), MANIFEST:
        original = (source / name).open("rb") if (source / name).is_file() else None
        (target / name).unlink(missing_ok=True)
        if original:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            with original, open(target / name, "wb") as copy:
                shutil.copyfileobj(original, copy)
                copy.flush()
                os.fsync(copy.fileno())


def _link_or_copy(source: Path, target: Path) -> None:
    """Parts are only ever replaced by renaming, so a link is as safe as a copy."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)
