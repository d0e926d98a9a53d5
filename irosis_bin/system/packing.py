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
    folder: Path, system: str, norm: str, frontend: Path, ubm: Path, extractor: Path | None, backend: Path, cohort: Path
) -> None:
    pipeline = Pipeline.load(frontend, ubm, extractor, backend)
    check_origin(str(cohort / cohort_files.MODELS), pipeline.backend.label)
    files = {FRONTEND: frontend, UBM: ubm, EXTRACTOR: extractor, BACKEND: backend}
    files |= {f"{COHORT}/{name}": cohort / name for name in cohort_files.FILES}
    for source in files.values():
        if source and source.suffix != ".origin" and not source.is_file():
            raise InputError(f"there is no {source}; make the cohort again with irosis-make-cohort")
    if any(source and source.resolve() == (folder / name).resolve() for name, source in files.items()):
        raise InputError(f"some of the parts lie in {folder} itself; pack them into another folder")
    (folder / COHORT).mkdir(parents=True, exist_ok=True)
    (folder / MANIFEST).unlink(missing_ok=True)  # Without it, a half-written folder does not pass for a model.
    for name, source in files.items():
        (folder / name).unlink(missing_ok=True)
        if source and source.exists():
            _link_or_copy(source, folder / name)
    name, rate, gaussians = pipeline.frontend.name, pipeline.frontend.sample_rate, len(pipeline.ubm.weights)
    Manifest(system, name, rate, gaussians, pipeline.takes, norm).write(folder)


def _link_or_copy(source: Path, target: Path) -> None:
    """Parts are only ever replaced by renaming, so a link is as safe as a copy."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)
