"""The options of the default system's programs: augmentation, and the training examples."""

from typing import TYPE_CHECKING

from irosis_bin.cli._program import Arguments, Program

if TYPE_CHECKING:
    import numpy as np

    from irosis_bin.ensemble.augmentation import Channels
    from irosis_bin.io.collection import Selection


def augmenter_options(program: Program) -> None:
    program.option("--noises", "folder of noise, such as MUSAN, to use as well as synthetic noise", metavar="DIR")
    program.option(
        "--rooms",
        "folder of room impulse responses, such as RIRS_NOISES, to use as well as synthetic ones",
        metavar="DIR",
    )


def augmenter(args: Arguments, rate: int) -> "Channels":
    from irosis_bin.ensemble.augmentation import Channels
    from irosis_bin.io.sounds import read_sounds

    return Channels(
        rate, read_sounds(args.noises, rate, responses=False), read_sounds(args.rooms, rate, responses=True)
    )


def example_arguments(program: Program) -> None:
    program.argument("examples", "list of training examples, from irosis-plan-examples")
    program.argument("features", "table of their features, from irosis-augment-feats")


def open_examples(args: Arguments, origin: str | None) -> tuple["Selection", "np.ndarray", list[str]]:
    """Return the features of the examples, the number of each one's speaker class, and each one's condition."""
    from irosis_bin.ensemble.bands import BANDS
    from irosis_bin.io.collection import Collection
    from irosis_bin.io.examples import read_examples
    from irosis_bin.models.labelled import numbered

    features = Collection(args.features, origin, (None, BANDS))
    examples = {example.key: example for example in read_examples(args.examples)}
    classes = features.present({key: example.speaker_class for key, example in examples.items()})
    return features.select(classes), numbered([*classes.values()]), [examples[key].condition for key in classes]
