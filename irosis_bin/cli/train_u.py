"""Train JFA's eigenchannels U on what is left of each recording once its speaker is taken out.

Speakers with one recording are passed over. If --factors holds a D, the order is V-D-U; otherwise V-U-D.

Example:
  irosis-train-u --factors=v.npz ubm.npz scp:stats.scp utt2spk vu.npz
"""

from irosis_bin.cli._factors import FactorTrainer, trainer_arguments
from irosis_bin.cli._program import Arguments, Program, up_to
from irosis_bin.limits import MAX_RANK

program = Program(__doc__)
program.option("--factors", "the matrices trained so far", metavar="FILE", required=True)
program.option("--rank", "number of eigenchannels; 0 chooses from the number of recordings", 0, type=up_to(MAX_RANK))
trainer_arguments(program)


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.models.jfa_training import channel_items

    trainer = FactorTrainer(args, repeated_only=True)
    trainer.train("channels", trainer.channel_rank(80), channel_items)
