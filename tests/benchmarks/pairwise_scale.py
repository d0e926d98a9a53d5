"""Compare PLDA and the pairwise SVM, pooled and per gender, on synthetic vectors; report time and memory.

Each gender has its own mean, and its own covariances between and within speakers, part of which both share.
Speakers are Gaussian. Each recording's noise is Gaussian times a random scale (Student's t, 10 degrees of freedom).
On top come rare bursts: a third as many fixed directions as dimensions, each hitting a recording with some chance.
All error rates are on same-gender trials of new speakers, with one enrolment vector.

Example:
  OMP_NUM_THREADS=1 python tests/benchmarks/pairwise_scale.py --speakers=2500 --dim=400
"""

import resource
import sys
import time

import numpy as np

from irosis_bin.cli._program import Program
from irosis_bin.models.labelled import LabelledVectors
from irosis_bin.models.pair_solver import LOSSES
from irosis_bin.models.pairwise_training import train_pairwise
from irosis_bin.models.plda import PldaSettings
from irosis_bin.models.plda_mixture import train_plda_mixture
from irosis_bin.scoring.metrics import detection_metrics

program = Program(__doc__)
program.option("--speakers", "for training, half of each gender", 2500)
program.option("--recordings", "of each training speaker", 8)
program.option("--dim", "of the vectors", 400)
program.option("--spread", "variance between speakers over that within them", 0.27)
program.option("--bursts", "chance of each burst in a recording", 0.01)
program.option("--loss", "of the pairwise classifier", "hinge", choices=list(LOSSES))
program.option("--per-gender", "also train on each gender alone", True)

TEST_SPEAKERS, TEST_RECORDINGS, FREEDOM, OWN_SHARE, BURST_SIZE = 1000, 5, 10, 0.3, 15


def loadings(rng, dim, decay):
    """Random directions whose variances fall exponentially, by e ** decay in all, and average 1."""
    variances = np.exp(-decay * np.arange(dim) / dim)
    return np.sqrt(variances / variances.mean())[:, None] * np.linalg.qr(rng.normal(size=(dim, dim)))[0]


class Gender:
    def __init__(self, rng, shared, spread, bursts, burst_chance):
        dim = len(shared[0])
        self.rng, self.mean = rng, 2 * rng.normal(size=dim) / np.sqrt(dim)
        self.bursts, self.burst_chance = bursts, burst_chance
        between, self.within = (
            np.vstack([np.sqrt(1 - OWN_SHARE) * common, np.sqrt(OWN_SHARE) * loadings(rng, dim, decay)])
            for common, decay in zip(shared, (6, 3), strict=True)
        )
        self.between = np.sqrt(spread) * between

    def draw(self, speakers, recordings):
        """(speakers, recordings, dim)"""
        centres = self.mean + self.rng.normal(size=(speakers, 1, len(self.between))) @ self.between
        noise = self.rng.normal(size=(speakers * recordings, len(self.within))) @ self.within
        noise /= np.sqrt(self.rng.gamma(FREEDOM / 2, 2 / FREEDOM, (len(noise), 1)))
        hit = self.rng.random((len(noise), len(self.bursts))) < self.burst_chance
        noise += hit * self.rng.normal(size=hit.shape) @ self.bursts
        return (centres + noise.reshape(speakers, recordings, -1)).astype(np.float32)


def labelled(vectors):
    speakers, recordings, dim = vectors.shape
    return LabelledVectors.of(vectors.reshape(-1, dim), np.repeat(np.arange(speakers), recordings))


def figures(backend, test):
    """EER in percent, minDCF08 and minDCF10, enrolling each speaker's first recording and testing the others."""
    models = backend.enroll({str(index): vectors[:1] for index, vectors in enumerate(test)})
    scores = backend.score(models, test[:, 1:].reshape(-1, test.shape[2]))
    target = np.repeat(np.eye(len(test), dtype=bool), test.shape[1] - 1, axis=1)
    metrics = detection_metrics(scores[target], scores[~target])
    return f"{metrics['eer']:.2f} / {metrics['min_dcf08']:.3f} / {metrics['min_dcf10']:.3f}"


@program.main
def main(args):
    rng, settings = np.random.default_rng(0), PldaSettings()
    shared = loadings(rng, args.dim, 6), loadings(rng, args.dim, 3)
    bursts = BURST_SIZE * loadings(rng, args.dim, 0)[: args.dim // 3]
    genders = [Gender(rng, shared, args.spread, bursts, args.bursts) for _ in range(2)]
    training = [gender.draw(args.speakers // 2, args.recordings) for gender in genders]
    tests = [gender.draw(TEST_SPEAKERS, TEST_RECORDINGS) for gender in genders]

    pooled, start = labelled(np.concatenate(training)), time.process_time()
    pairwise = train_pairwise(pooled, settings, LOSSES[args.loss])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"pooled training on {len(pooled.vectors)} vectors: {time.process_time() - start:.0f} CPU s, {peak:.0f} MB")

    mixture = train_plda_mixture(pooled, np.repeat([0, 1], len(pooled.vectors) // 2), settings)
    systems = {"PLDA, pooled": [pairwise.plda] * 2, "pairwise, pooled": [pairwise] * 2, "PLDA mixture": [mixture] * 2}
    if args.per_gender:
        separate = [train_pairwise(labelled(vectors), settings, LOSSES[args.loss]) for vectors in training]
        systems |= {"PLDA, per gender": [backend.plda for backend in separate], "pairwise, per gender": separate}
    for name, backends in systems.items():
        print(f"| {name} | {' | '.join(map(figures, backends, tests))} |")


if __name__ == "__main__":
    sys.exit(main())
