"""A model folder's manifest: what the model is, and the names of its parts. Light enough for the shell to ask."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from irosis_bin.errors import InputError
from irosis_bin.io.atomic import write_text
from irosis_bin.limits import SAMPLE_RATES
from irosis_bin.scoring.names import NORMS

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

    def __post_init__(self) -> None:
        """Recipes read the fields as shell words, and a model may come from anybody."""
        for word in self.system, self.features:
            if not re.fullmatch(r"\w[\w+.-]*", word):
                raise InputError(f"{word!r} cannot name a system or its features; use letters, digits and _+.-")
        if self.takes not in ("feats", "stats", "ivectors", "embeddings") or self.norm not in (*NORMS, "gallery"):
            raise InputError(f"no model takes {self.takes!r} with norm {self.norm!r}")
        if self.sample_rate not in SAMPLE_RATES or (self.norm == "gallery" and self.takes != "embeddings"):
            raise InputError(f"no model works at {self.sample_rate!r} Hz on {self.takes} with norm {self.norm}")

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
        if fields["format"] <= FORMAT_VERSION:
            return Manifest(**fields)
    except (InputError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is damaged ({error}); copy or train the model again") from error
    raise InputError(f"{path} has format version {fields['format']}; upgrade IROSIS to open it")
