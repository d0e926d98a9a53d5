"""Writing a model folder."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from irosis_bin.errors import InputError
from irosis_bin.io.origins import check_origin
from irosis_bin.system import cohort as cohort_files
from irosis_bin.system.extractors import load_extractor
from irosis_bin.system.kinds import class_of, kind_of
from irosis_bin.system.manifest import (
    BACKEND,
    CALIBRATOR,
    MANIFEST,
    Manifest,
    Part,
    backend_parts,
    checksum,
    cohort_part,
    read_manifest,
)
from irosis_bin.system.model import check_trained_together
from irosis_bin.system.scorer import Scorer


def pack_model(
    folder: Path,
    system: str,
    norm: str,
    extractor: Mapping[str, Path],
    backend: Path,
    cohort: Path | None = None,
    calibrator: Path | None = None,
) -> None:
    """Check that these parts were trained together, and gather them in `folder`.

    `extractor` maps names within the folder to the extractor's files, in order. It is empty for outside embeddings.
    """
    scorer, parts, sources = Scorer.open(backend), backend_parts(backend, BACKEND), {**extractor, BACKEND: backend}
    features, sample_rate = "embeddings", None
    if files := list(extractor.values()):
        loaded = load_extractor(files)
        check_trained_together(loaded, scorer)
        features, sample_rate = loaded.features, loaded.sample_rate
        parts = {"extractor": Part(kind_of("extractor", files[-1]), dict.fromkeys(extractor)), **parts}
    if cohort:
        if "calibrator" in parts:
            raise InputError(
                f"{backend} is calibrated on its own scores, which a cohort would change; give no --cohort"
            )
        parts["normaliser"] = cohort_part(cohort)
        check_origin(str(cohort / cohort_files.MODELS), scorer.backend.label)
        sources |= {name: cohort / Path(name).name for name in parts["normaliser"].files}
    if calibrator:
        kind = kind_of("calibrator", calibrator)
        class_of("calibrator", kind)([calibrator], "none", scorer.backend)  # Refuses one fitted for another back end.
        parts["calibrator"], sources[CALIBRATOR] = Part(kind, {CALIBRATOR: None}), calibrator
    _write(folder, Manifest(system, features, sample_rate, norm, parts), sources, link=True)


def copy_model(source: Path, target: Path, norm: str | None = None) -> None:
    """Copy a model, perhaps with another norm, in place of any in `target`.

    The copy is real and safely on disk, so that nothing done to the source can change it.
    """
    manifest = read_manifest(source)
    sources: dict[str, Path] = {}
    for part in manifest.parts.values():
        sources |= dict(zip(part.files, part.paths(source), strict=True))
    _write(target, replace(manifest, norm=norm or manifest.norm), sources, link=False)


def seal(folder: Path, manifest: Manifest) -> None:
    """Write the manifest of a folder whose files are all in place, with their checksums."""
    checksums = {name: checksum(folder / name) for name in manifest.files}
    parts = {link: Part(x.kind, {name: checksums[name] for name in x.files}) for link, x in manifest.parts.items()}
    replace(manifest, parts=parts).write(folder)


def _write(folder: Path, manifest: Manifest, sources: Mapping[str, Path], link: bool) -> None:
    """Replace any model in `folder`. `sources` gives the file to link or copy to each of the manifest's names."""
    if any(source.resolve().is_relative_to(folder.resolve()) for source in sources.values()):
        raise InputError(f"some of the parts lie in {folder} itself; pack them into another folder")
    former: list[str] = []
    with suppress(InputError, OSError):
        former = read_manifest(folder).files
    for name in MANIFEST, *former, *sources:  # The manifest goes first, or half a model could pass for a whole one.
        (folder / name).unlink(missing_ok=True)
    for name, source in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if link:
            with suppress(OSError):  # Parts are only ever replaced by renaming, so a link is as safe as a copy.
                os.link(source, folder / name)
                continue
        with open(source, "rb") as original, open(folder / name, "wb") as copy:
            shutil.copyfileobj(original, copy)
            copy.flush()
            os.fsync(copy.fileno())
    seal(folder, manifest)
