"""Build the default system's embedder: a network, with a mean for each acoustic condition and soft NAP.

The matching back end is written too, with its cohort. It cannot score until irosis-calibrate has calibrated it.

Example:
  irosis-train-embedder examples scp:feats.scp embedder.npz uncalibrated.npz
"""

from irosis_bin.cli._ensemble import example_arguments, open_examples
from irosis_bin.cli._program import Arguments, Program

program = Program(__doc__)
example_arguments(program)
program.argument("embedder", "embedder to write")
program.argument("backend", "uncalibrated back end to write")
program.argument("network", "from irosis-train-network; by default the ready model's", nargs="?")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.ensemble.embedder import Embedder
    from irosis_bin.ensemble.embedder_training import train_embedder
    from irosis_bin.ensemble.examples import whole_classes
    from irosis_bin.ensemble.resnet_extractor import ResNetExtractor
    from irosis_bin.ensemble.scorer import EnsembleScorer
    from irosis_bin.io.modelfile import load_model, save_model
    from irosis_bin.io.tables import table_origin
    from irosis_bin.system.manifest import READY_MODEL

    network = load_model(args.network, ResNetExtractor).model if args.network else None
    extractor = network or load_model(READY_MODEL / "extractor.npz", Embedder).model.streams[0].extractor
    assert isinstance(extractor, ResNetExtractor)
    origin = table_origin(args.features)
    examples, classes, conditions = open_examples(args, origin)
    chosen, classes = whole_classes(classes)
    embedder, cohort = train_embedder(extractor, examples.only(chosen), classes, [conditions[row] for row in chosen])
    save_model(args.embedder, embedder, origin)
    save_model(args.backend, EnsembleScorer.uncalibrated((cohort,)), load_model(args.embedder, Embedder).label)
