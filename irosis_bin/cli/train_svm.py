"""Make the supervector SVM back end: choose the negatives, train NAP and compute the negatives' Gram matrix.

irosis-enroll-speakers then trains one SVM for each speaker against them.

Example:
  irosis-train-svm --kernel=kl --nap-rank=40 ubm.npz scp:stats.scp utt2spk backend.npz
"""

import logging

from irosis_bin.cli._adaptation import adaptation, adaptation_options
from irosis_bin.cli._labels import read_sessions, sessions_option
from irosis_bin.cli._program import Arguments, Program, positive, share, up_to
from irosis_bin.errors import InputError
from irosis_bin.limits import MAX_COMPARED

NAP_RECORDINGS = 2000

program = Program(__doc__)
adaptation_options(program, relevance=2.0)
program.option("--kernel", "the kernel", "gumi", choices=("plain", "gumi", "kl", "l2", "bhatt", "wbhatt"))
program.option("--nap-rank", "nuisance directions to remove, at most", 40)
program.option("--same-length", "scale all supervectors to one length, which the report does not", True)
program.option(
    "--negatives", "background recordings to train against, at most", 1000, type=up_to(MAX_COMPARED, least=1)
)
program.option("--held-out", "share of speakers kept out of the negatives, to set thresholds on", 0.25, type=share)
program.option("--cost", "the SVM's C, for a kernel scaled to unit spread", 100.0, type=positive)
sessions_option(program)
program.argument("ubm", "a diagonal UBM")
program.argument("statistics", "table of the background's statistics")
program.argument("utt2spk", "the background's utterances, with their speakers")
program.argument("output", "back end to write")


@program.main
def main(args: Arguments) -> None:
    from collections import Counter
    from dataclasses import replace

    from irosis_bin.io.lists import read_labels
    from irosis_bin.io.modelfile import load_model, save_model
    from irosis_bin.models.gmm import DiagonalGmm
    from irosis_bin.models.kernels import Kernel
    from irosis_bin.models.svm import SupervectorMap, train_nap, train_svm
    from irosis_bin.scoring.cohort import shuffled, spread
    from irosis_bin.system.cohort import MIN_SPEAKERS
    from irosis_bin.system.parts import open_statistics

    ubm = load_model(args.ubm, DiagonalGmm)
    statistics = open_statistics(args.statistics, ubm)
    utt2spk = statistics.present(read_labels(args.utt2spk))
    utt2sess = read_sessions(args)
    sizes = Counter(utt2spk.values())
    held_out = set(shuffled(sizes)[: max(MIN_SPEAKERS, round(args.held_out * len(sizes)))])
    if len(sizes) - len(held_out) < 2:
        raise InputError(f"{args.utt2spk} has {len(sizes)} speakers; an SVM needs at least {MIN_SPEAKERS + 2}")

    no_directions = ubm.model.means.reshape(1, -1)[:0]
    inputs = SupervectorMap(adaptation(args, ubm), args.enrolment, Kernel.named(args.kernel, ubm.model), no_directions)
    keys = spread({key: who for key, who in utt2spk.items() if sizes[who] > 1}, utt2sess, NAP_RECORDINGS)
    if keys and args.nap_rank:
        speakers = [utt2spk[key] for key in keys]
        inputs = replace(inputs, nuisance=train_nap(inputs, statistics.select(keys), speakers, args.nap_rank))
    inputs = replace(inputs, same_length=args.same_length)
    keys = spread({key: who for key, who in utt2spk.items() if who not in held_out}, utt2sess, args.negatives)
    save_model(
        args.output, train_svm(inputs, statistics.select(keys), [utt2spk[key] for key in keys], args.cost), ubm.label
    )
    logging.getLogger(__name__).info("%d negatives, %d nuisance directions", len(keys), len(inputs.nuisance))
