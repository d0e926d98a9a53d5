"""Kaldi's text forms of GMMs and posteriors, so that both sides start from one model and meet one judge."""

import re

import numpy as np

from irosis_bin.models.full_gmm import FullGmm
from irosis_bin.models.gmm import DiagonalGmm


def bracketed(rows):
    return "[\n" + "\n".join(" ".join(map(str, row.tolist())) for row in rows) + " ]\n"


def write_gmm(path, gmm):
    if isinstance(gmm, FullGmm):
        precisions = np.linalg.inv(gmm.covariances.astype(np.float64))
        kind, name, scaled = "FullGMM", "COVARS", np.einsum("cij,cj->ci", precisions, gmm.means)
        spreads = "".join(bracketed(row[: index + 1] for index, row in enumerate(each)) for each in precisions)
    else:
        kind, name, scaled, spreads = "DiagGMM", "VARS", gmm.means / gmm.variances, bracketed(1 / gmm.variances)
    weights = " ".join(map(str, gmm.weights))
    path.write_text(
        f"<{kind}> <WEIGHTS> [ {weights} ]\n<MEANS_INV{name}> {bracketed(scaled)}<INV_{name}> {spreads}</{kind}>\n"
    )


def read_gmm(path):
    sections = re.findall(r"<(\w+)>([^<]*)", re.sub(r"[][]", "", path.read_text()))
    fields = {tag: np.array(text.split(), float) for tag, text in sections}
    weights = fields["WEIGHTS"]
    if "DiagGMM" in fields:
        variances = 1 / fields["INV_VARS"].reshape(len(weights), -1)
        return DiagonalGmm(weights, fields["MEANS_INVVARS"].reshape(variances.shape) * variances, variances)
    scaled = fields["MEANS_INVCOVARS"].reshape(len(weights), -1)
    rows, columns = np.tril_indices(scaled.shape[1])
    precisions = np.empty((*scaled.shape, scaled.shape[1]))
    precisions[:, rows, columns] = precisions[:, columns, rows] = fields["INV_COVARS"].reshape(len(weights), -1)
    covariances = np.linalg.inv(precisions)
    return FullGmm(weights, np.einsum("cij,cj->ci", covariances, scaled), covariances, top=10, min_posterior=0)


def read_counts(path, gaussians):
    """Each utterance of a text table of posteriors, with its soft count of every Gaussian."""
    for line in path.read_text().splitlines():
        key, *words = re.sub(r"[][]", "", line).split()
        yield key, np.bincount(np.array(words[::2], int), np.array(words[1::2], float), gaussians)
