"""Loading a UBM and what is built on it, each part checked against the one before."""

from pathlib import Path

from irosis_bin.io.collection import Collection
from irosis_bin.io.modelfile import Stored, load_model
from irosis_bin.models.full_gmm import FullGmm
from irosis_bin.models.gmm import DiagonalGmm
from irosis_bin.models.jfa import Jfa

AnyUbm = Stored[DiagonalGmm | FullGmm]


def load_ubm(path: str | Path, origin: str | None = None) -> AnyUbm:
    return load_model(path, DiagonalGmm, FullGmm, origin=origin)


def open_statistics(rspecifier: str, ubm: AnyUbm) -> Collection:
    components, dim = ubm.model.means.shape
    return Collection(rspecifier, ubm.label, (components, 1 + dim))


def load_factors(path: str | None, ubm: AnyUbm) -> Jfa:
    return load_model(path, Jfa, origin=ubm.label).model if path else Jfa.empty(ubm.model.means)
