"""Print how many strangers a vector back end names at a 5% setting when it is trained on only a few speakers.

  python tests/benchmarks/small_backgrounds.py scp:ivectors.scp data/train

Each row gives the percentage for galleries of 1, 3 and 10, without and then with the allowance for threshold bias.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from irosis_bin.io.folders import read_speech_dir
from irosis_bin.io.modelfile import save_model
from irosis_bin.io.tables import TableWriter, read_table
from irosis_bin.models.cosine import train_cosine
from irosis_bin.models.labelled import LabelledVectors
from irosis_bin.models.plda import PldaSettings, train_plda
from irosis_bin.scoring.cohort import in_turn, sessions_by_speaker
from irosis_bin.scoring.names import FALSE_ALARM, TOP
from irosis_bin.system.backends import load_backend, open_recordings
from irosis_bin.system.cohort import write_cohort
from irosis_bin.system.optimism import measure_optimism
from irosis_bin.system.scorer import Scorer

TRAINERS = {"plda": lambda data: train_plda(data, PldaSettings()), "cosine": train_cosine}
BACKGROUNDS, GALLERIES, RECORDINGS, COHORT = (3, 4, 6, 8, 10, 14, 24), (1, 3, 10), 12, (400, 600, 5)


def scorers(train, vectors, utt2spk, utt2sess, norm, folder):
    """Yield the scorer trained on `utt2spk`, without and then with the allowance."""
    labels = list(utt2spk.values()), [utt2sess[key] for key in utt2spk]
    save_model(
        folder / "backend.npz", train(LabelledVectors.of(np.array([vectors[x] for x in utt2spk]), *labels)), None
    )
    with TableWriter(f"ark:{folder}/train.ark") as writer:
        for key in utt2spk:
            writer.write(key, vectors[key])
    backend = load_backend(folder / "backend.npz")
    recordings = open_recordings(f"ark:{folder}/train.ark", backend)
    for optimism in {}, measure_optimism(backend.model, vectors, utt2spk, utt2sess, COHORT, [norm], TOP):
        write_cohort(folder, backend, recordings, utt2spk, utt2sess, *COHORT, optimism)
        yield Scorer.open(folder / "backend.npz", norm, cohort=folder)


def named(scorer, enrolments, strangers):
    speakers = scorer.enroll(enrolments)
    threshold = scorer.thresholds(speakers, enrolments.get)(FALSE_ALARM, None)
    return 100 * np.mean(scorer.score(speakers, strangers).values.max(axis=0) >= threshold)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors")
    parser.add_argument("data", type=read_speech_dir)
    parser.add_argument("--norm", default="as")
    parser.add_argument("--dim", type=int, default=50, help="principal directions to keep, as a small extractor would")
    parser.add_argument("--draws", type=int, default=8)
    args = parser.parse_args()
    vectors, utt2sess, rng = dict(read_table(args.vectors)), args.data.sessions(), np.random.default_rng(1)
    directions = np.linalg.eigh(np.cov(np.array(list(vectors.values())).T))[1][:, -args.dim :]
    vectors = {key: np.float32(vector @ directions) for key, vector in vectors.items()}
    sessions = sessions_by_speaker({key: args.data.speakers[key] for key in vectors}, utt2sess)
    own = {name: in_turn(each)[:RECORDINGS] for name, each in sessions.items()}

    def draw(train, size, folder):
        people = rng.permutation([name for name in own if len(own[name]) == RECORDINGS]).tolist()
        people = people[: size + max(GALLERIES)]
        utt2spk = {key: name for name in people[:size] for key in own[name]}
        enrolments = [(name, [vectors[key] for key in sessions[name][0][:4]]) for name in people[size:]]
        strangers = {key: vectors[key] for name in own if name not in people for key in own[name][:2]}
        return [
            [named(scorer, dict(enrolments[:count]), strangers) for count in GALLERIES]
            for scorer in scorers(train, vectors, utt2spk, utt2sess, args.norm, folder)
        ]

    with tempfile.TemporaryDirectory() as folder:
        for kind, train in TRAINERS.items():
            for size in BACKGROUNDS:
                rates = np.mean([draw(train, size, Path(folder)) for _ in range(args.draws)], axis=0)
                print(kind, size, *rates.round(1), sep="\t")


if __name__ == "__main__":
    main()
