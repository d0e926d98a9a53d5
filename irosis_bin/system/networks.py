"""Making a model folder from a pretrained network alone. It is made once, and kept in the user's cache."""

import logging
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from irosis_bin.errors import InputError
from irosis_bin.io.published_networks import PUBLISHED, download, file_sha256
from irosis_bin.scoring.names import GALLERY_NORM
from irosis_bin.system.manifest import (
    BACKEND,
    CALIBRATOR,
    MANIFEST,
    READY_MODEL,
    Manifest,
    Part,
    checksum,
    read_manifest,
)

log = logging.getLogger(__name__)

NETWORK, COMPANION = "network.onnx", "companion"
REVISION = 6  # Raise this whenever `_prepare` would give another model, so that cached ones are left behind.


def is_published(model: str | Path) -> bool:
    """Say whether this names a published network. A model folder of the same name comes first."""
    return str(model) in PUBLISHED and not Path(model, MANIFEST).exists()


def model_folder(model: str | Path | None) -> Path:
    """Return the folder of a model that is given as a folder, an .onnx file or a name. None is the ready model."""
    path = Path(model or READY_MODEL)
    if is_published(path):
        digest = PUBLISHED[str(path)].sha256
    elif path.is_file() and path.suffix.lower() == ".onnx":
        digest = file_sha256(path)
    elif path.is_dir():
        return path
    else:
        raise InputError(f"{path} is no model; give a model folder, an .onnx file or one of: {', '.join(PUBLISHED)}")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "irosis")
    folder = cache / f"network-{digest[:16]}-{checksum(READY_MODEL / BACKEND):08x}-{REVISION}"
    if not (folder / MANIFEST).is_file():
        try:
            cache.mkdir(parents=True, exist_ok=True)
            scratch = tempfile.TemporaryDirectory(dir=cache)
        except OSError as error:
            raise InputError(f"cannot write in {cache} ({error.strerror}); set XDG_CACHE_HOME to a folder") from error
        with scratch:
            _prepare(download(str(path)) if is_published(path) else path, Path(scratch.name, "model"))
            with suppress(OSError):  # Another process has made the same model meanwhile.
                Path(scratch.name, "model").rename(folder)
    return folder


def _prepare(network: Path, folder: Path) -> None:
    """Write the model of this network, with the ready model as its companion."""
    from irosis_bin.io.modelfile import load_model, save_model
    from irosis_bin.pretrained.probes import stranger_cosines
    from irosis_bin.pretrained.scorer import Companion, NetworkScorer
    from irosis_bin.pretrained.speed import fastest_form
    from irosis_bin.scoring.calibration import Calibration, Line
    from irosis_bin.system.backends import load_backend
    from irosis_bin.system.network_extractor import AccompaniedExtractor, naming
    from irosis_bin.system.packing import seal

    with naming(network):
        graph = fastest_form(network.read_bytes())
    (folder / COMPANION).mkdir(parents=True)
    (folder / NETWORK).write_bytes(graph)
    files = [NETWORK]
    for path in read_manifest(READY_MODEL).parts["extractor"].paths(READY_MODEL):
        files.append(f"{COMPANION}/{path.name}")
        shutil.copyfile(path, folder / files[-1])
    extractor = AccompaniedExtractor(*(folder / name for name in files))

    with naming(network):
        strangers = stranger_cosines(extractor.network)
    companion = load_model(READY_MODEL / BACKEND, Companion).model
    backend = NetworkScorer.untrained(extractor.network.dim, strangers, companion)
    save_model(folder / BACKEND, backend, extractor.label)
    # The back end scores strangers as its companion does, so the companion's thresholds serve.
    calibration = Calibration((Line("none", 1.0, 0.0, companion.nontargets),))
    save_model(folder / CALIBRATOR, calibration, load_backend(folder / BACKEND).label)

    parts = {
        "extractor": Part("accompanied", dict.fromkeys(files)),
        "backend": Part("network", {BACKEND: None}),
        "calibrator": Part("linear", {CALIBRATOR: None}),
    }
    seal(folder, Manifest("network", extractor.features, extractor.sample_rate, GALLERY_NORM, parts))
    log.info("prepared %s for this and later runs", network.name)
