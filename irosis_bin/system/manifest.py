"""A model folder's manifest: what the model is, and the names of its parts. Light enough for the shell to ask."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from irosis_bin.errors import InputError
from irosis_bin.io.atomic import write_text

MANIFEST, FRONTEND, UBM, EXTRACTOR, BACKEND, COHORT = (
    "manifest.json",
    "frontend.npz",
    "ubm.npz",
    "extractor.npz",
    "backend.npz",
    "cohort",
)
FORMAT_VERSION = 1
READY_MODEL = Path(__file__).parents[1] / "ready_model"


@dataclass(frozen=True)
class Manifest:
    """`takes` says what the back end works on: feats, stats, ivectors or embeddings."""

    system: str
    features: str
    sample_rate: int
    takes: str
    norm: str
    calibrated: bool = False
    format: int = FORMAT_VERSION

    def write(self, folder: Path) -> None:
        write_text(folder / MANIFEST, json.dumps(asdict(self), indent=1) + "\n")


def read_manifest(folder: str | Path) -> Manifest:
    path = Path(folder, MANIFEST)
    if not path.is_file():
        raise InputError(
            f"{folder} is no model, as it has no {MANIFEST}; give the model folder of a finished experiment"
        )
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT_VERSION:
            raise InputError(f"{path} has format version {fields['format']}; upgrade IROSIS to open it")
        return Manifest(**fields)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}); copy or train the model again") from error
