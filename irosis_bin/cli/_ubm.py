"""What the two UBM trainers share."""

from collections.abc import Callable
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Any

from irosis_bin.cli._em import run_em
from irosis_bin.cli._program import Arguments, Program, up_to
from irosis_bin.limits import MAX_NUMBER

if TYPE_CHECKING:
    import numpy as np

    from irosis_bin.io.collection import Collection


def ubm_arguments(program: Program) -> None:
    program.option(
        "--frames-per-gaussian",
        "train on a random sample of this many frames for each Gaussian",
        1500,
        type=up_to(MAX_NUMBER, least=20),
    )
    program.option("--utt2spk", "train on these utterances, sampling their speakers equally", metavar="FILE")
    program.argument("features", "table of speech frames")
    program.argument("output", "model to write")


class Frames:
    """The training frames, read only when a step needs them."""

    def __init__(self, args: Arguments, collection: "Collection") -> None:
        self.args, self.collection = args, collection
        self.lengths, self.sample = cache(self._lengths), cache(self._sample)

    def _speakers(self) -> dict[str, str]:
        from irosis_bin.io.lists import read_labels

        return self.collection.present(
            read_labels(self.args.utt2spk) if self.args.utt2spk else dict.fromkeys(self.collection, "")
        )

    def _lengths(self) -> dict[str, int]:
        from irosis_bin.parallel import ordered_map, slices

        keys = list(self._speakers())
        blocks = ordered_map(lambda block: [len(self.collection[key]) for key in keys[block]], slices(len(keys), 64))
        return dict(zip(keys, chain.from_iterable(blocks), strict=True))

    def _sample(self, gaussians: int) -> "np.ndarray":
        from irosis_bin.models import ubm

        size = gaussians * self.args.frames_per_gaussian
        frames = ubm.sample_frames(self.collection, self.lengths(), self._speakers(), size)
        ubm.check_size(frames, gaussians)
        return frames

    def train(self, kind: type, origin: str | None, start: Callable[[], Any]) -> None:
        """Run the EM steps that the options ask for, on a GMM of class `kind` that `start` initialises."""
        from irosis_bin.models import ubm
        from irosis_bin.models.gmm import GmmAccumulator

        def accumulate(gmm: Any, shard: slice, remaining: int) -> GmmAccumulator:
            frames = ubm.frames_for_iteration(self.sample(len(gmm.weights)), gmm, remaining)
            return ubm.accumulate(gmm, frames[shard])

        run_em(self.args, (kind, GmmAccumulator), origin, start, accumulate, ubm.update)
