"""Train the default system's ResNet to classify the background's speakers. It needs PyTorch: irosis[train].

A run that is cut short goes on from its last checkpoint, OUTPUT.checkpoint, if the examples are the same.

Example:
  irosis-train-network --steps=9500 examples scp:feats.scp network.npz
"""

import logging
from importlib.util import find_spec
from pathlib import Path

from irosis_bin.cli._ensemble import example_arguments, open_examples
from irosis_bin.cli._program import Arguments, Program
from irosis_bin.errors import InputError

CHECKPOINT_STEPS = 100

program = Program(__doc__)
program.option("--steps", "number of training batches; 0 takes one for every 64 examples", 0)
program.option("--seed", "seed of the first weights and of the batches", 0)
example_arguments(program)
program.argument("output", "network to write")


@program.main
def main(args: Arguments) -> None:
    if not find_spec("torch"):
        raise InputError("training a network needs PyTorch; run pip install 'irosis[train]'")
    import numpy as np
    import torch

    from irosis_bin.ensemble.examples import whole_classes
    from irosis_bin.ensemble.resnet_extractor import train_extractor
    from irosis_bin.ensemble.resnet_training import Training
    from irosis_bin.io.atomic import atomic_file
    from irosis_bin.io.modelfile import save_model
    from irosis_bin.io.tables import table_origin

    log, origin = logging.getLogger(__name__), table_origin(args.features)
    examples, classes, _ = open_examples(args, origin)
    training, steps = Training(examples, classes, args.seed), args.steps or max(20, len(examples) // 64)
    checkpoint, losses = Path(f"{args.output}.checkpoint"), []
    if checkpoint.exists() and training.resume(torch.load(checkpoint, weights_only=True), steps):
        log.info("going on from step %d", training.step)
    while training.step < steps:
        losses.append(training.advance(steps))
        if training.step % CHECKPOINT_STEPS == 0 or training.step == steps:
            log.info("step %d of %d: loss %.3f", training.step, steps, np.mean(losses[-CHECKPOINT_STEPS:]))
            with atomic_file(checkpoint) as file:
                torch.save(training.state(steps), file)
    chosen, classes = whole_classes(classes)
    save_model(args.output, train_extractor(training.integer_onnx(), examples.only(chosen), classes), origin)
    checkpoint.unlink()
