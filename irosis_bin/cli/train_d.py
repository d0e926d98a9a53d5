"""Train JFA's diagonal D on what V, and U if it is there, leave of each speaker.

Give it speakers that V was not trained on, or D shrinks towards zero.

Example:
  irosis-train-d --factors=vu.npz ubm.npz scp:stats.scp other_utt2spk vud.npz
"""

from dataclasses import replace

from irosis_bin.cli._em import run_em
from irosis_bin.cli._factors import FactorTrainer, mean_count, trainer_arguments
from irosis_bin.cli._program import Arguments, Program

program = Program(__doc__)
program.option("--factors", "the matrices trained so far", metavar="FILE")
trainer_arguments(program)


@program.main
def main(args: Arguments) -> None:
    from functools import partial

    from irosis_bin.models import jfa_training as training
    from irosis_bin.models.accumulators import total
    from irosis_bin.models.jfa import Jfa, SpeakerStatistics
    from irosis_bin.models.subspace import Items
    from irosis_bin.parallel import ordered_map

    trainer = FactorTrainer(args)

    def start() -> Jfa:
        count = mean_count(list(trainer.speakers.values()))
        return replace(trainer.jfa, diagonal=training.random_diagonal(trainer.ubm.model.means, count))

    known: dict[int, Items] = {}  # One row a speaker, which does not depend on D.

    def items(jfa: Jfa, block: int) -> Items:
        if block not in known:
            known[block] = training.diagonal_items(jfa, SpeakerStatistics.load(trainer.blocks[block].values()))
        return known[block]

    def accumulate(jfa: Jfa, share: slice, _: int) -> training.DiagonalAccumulator:
        blocks = ordered_map(partial(items, jfa), range(len(trainer.blocks))[share])
        parts = [training.accumulate_diagonal(jfa.diagonal, *block) for block in blocks]
        return total([training.DiagonalAccumulator.empty(jfa.diagonal), *parts])

    def update(jfa: Jfa, sums: training.DiagonalAccumulator) -> Jfa:
        return replace(jfa, diagonal=training.update_diagonal(jfa.diagonal, sums, args.likelihood, args.divergence))

    run_em(args, (Jfa, training.DiagonalAccumulator), trainer.ubm.label, start, accumulate, update)
