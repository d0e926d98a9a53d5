"""Train one of the default system's small networks to tell the background's voices apart.

Example:
  irosis-train-network --member=1 examples scp:feats.scp network1.npz
"""

from irosis_bin.cli._ensemble import example_arguments, open_examples
from irosis_bin.cli._program import Arguments, Program, size

program = Program(__doc__)
program.option(
    "--member", "seeds the training; odd members hear the long-term spectrum, even ones do not", 1, type=size
)
program.option("--steps", "batches to train on; 0 takes one for every 16 examples", 0)
example_arguments(program)
program.argument("output", "network to write")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.ensemble.pooling import train_network_pooling
    from irosis_bin.io.modelfile import save_model
    from irosis_bin.io.tables import table_origin

    origin = table_origin(args.features)
    examples, voices, _ = open_examples(args, origin)
    steps = args.steps or max(20, len(examples) // 16)
    save_model(args.output, train_network_pooling(examples, voices, args.member % 2 == 1, steps, args.member), origin)
