"""What the trainers of V, U, D and the i-vector matrix share."""

import itertools
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from irosis_bin.cli._em import em_options, run_em
from irosis_bin.cli._program import Arguments, Program
from irosis_bin.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from irosis_bin.models.jfa import Jfa, SpeakerStatistics
    from irosis_bin.models.subspace import Items

log = logging.getLogger(__name__)

CACHE_BYTES = 1 << 30  # Residuals up to this size stay in memory between iterations; the rest are recomputed.
RUN_ITEMS = 64  # Matrix products are slow on fewer items than this.


def trainer_arguments(program: Program, iterations: int = 10, labelled: bool = True) -> None:
    program.option("--likelihood", "take the maximum-likelihood step in each iteration", True)
    program.option("--divergence", "take the minimum-divergence step in each iteration", True)
    em_options(program, iterations)
    program.argument("ubm", "the UBM")
    program.argument("statistics", "the training utterances' statistics, from irosis-compute-stats")
    if labelled:
        program.argument("utt2spk", "the utterances to train on, with their speakers")
    program.argument("output", "model to write")


def mean_count(items: Sequence[Sequence["np.ndarray"]]) -> float:
    """Estimate an item's average number of frames a component. An item is given as its recordings' statistics."""
    sample = items[:: max(1, len(items) // 20)]
    return sum(float(each[:, 0].mean()) for item in sample for each in item) / len(sample)


def in_runs(blocks: Sequence[int], sizes: Sequence[int]) -> list[list[int]]:
    """Group consecutive blocks into runs of at least RUN_ITEMS items. `sizes` gives each block's number of items."""
    runs: list[list[int]] = []
    for block in blocks:
        if not runs or sum(sizes[each] for each in runs[-1]) >= RUN_ITEMS:
            runs.append([])
        runs[-1].append(block)
    return runs


class FactorTrainer:
    """Trains one matrix of a JFA model on labelled statistics, leaving the others as they are.

    With `repeated_only`, speakers who have a single recording are left out.
    """

    def __init__(self, args: Arguments, repeated_only: bool = False) -> None:
        from irosis_bin.io.collection import speaker_blocks
        from irosis_bin.io.lists import read_labels
        from irosis_bin.system.parts import load_factors, load_ubm, open_statistics

        self.args, self.ubm = args, load_ubm(args.ubm)
        self.jfa = load_factors(getattr(args, "factors", None), self.ubm)
        speakers = open_statistics(args.statistics, self.ubm).by_speaker(read_labels(args.utt2spk))
        self.speakers = {name: each for name, each in speakers.items() if len(each) > 1 or not repeated_only}
        if not self.speakers:
            raise InputError(
                f"{args.utt2spk} has one recording for each speaker, so variation within a speaker cannot be "
                "estimated; give several recordings of each"
            )
        self.blocks = speaker_blocks(self.speakers)
        self.recordings = sum(map(len, self.speakers.values()))
        log.info("%d recordings of %d speakers", self.recordings, len(self.speakers))

    def channel_rank(self, usual: int) -> int:
        """Return --rank, or else `usual`, lowered to a tenth of the recordings beyond each speaker's first."""
        return self.args.rank or max(1, min(usual, (self.recordings - len(self.speakers)) // 10))

    def train(
        self, matrix: str, rank: int, items: Callable[["Jfa", "SpeakerStatistics"], "Items"], fixed: bool = True
    ) -> None:
        """Train the `matrix` "eigenvoices" or "eigenchannels" by EM, and write the result.

        `items` gives its training data, which is cached if it is `fixed`, meaning that it does not depend on that
        matrix.
        """
        import numpy as np

        from irosis_bin.models import subspace
        from irosis_bin.models.jfa import Jfa, SpeakerStatistics

        def start() -> Jfa:
            log.info("rank %d", rank)
            count = mean_count(list(self.speakers.values()))
            count *= 1 if matrix == "eigenvoices" else len(self.speakers) / self.recordings
            change: dict[str, Any] = {matrix: subspace.random_subspace(rank, self.ubm.model.means, count)}
            return replace(self.jfa, **change)

        cached: dict[int, Items] = {}
        sizes = [len(block) if matrix == "eigenvoices" else sum(map(len, block.values())) for block in self.blocks]
        # The number of blocks that are cached, counted from the first.
        room = sum(
            fixed and count * self.ubm.model.means.nbytes <= CACHE_BYTES for count in itertools.accumulate(sizes)
        )

        def load(jfa: Jfa, index: int) -> "Items":
            made = cached.get(index) or items(jfa, SpeakerStatistics.load(self.blocks[index].values()))
            if index < room:
                cached[index] = made
            return made

        def load_run(jfa: Jfa, run: list[int]) -> "Items":
            counts, residuals = zip(*(load(jfa, index) for index in run), strict=True)
            return (np.concatenate(counts), np.concatenate(residuals)) if run[1:] else (counts[0], residuals[0])

        def accumulate(jfa: Jfa, shard: slice, _: int) -> subspace.SubspaceAccumulator:
            if not getattr(jfa, matrix).rank:
                raise InputError(f"{self.args.start} has no {matrix} to continue from; give it as --factors instead")
            runs = in_runs(range(len(self.blocks))[shard], sizes)
            return subspace.accumulate(getattr(jfa, matrix), partial(load_run, jfa), runs)

        def update(jfa: Jfa, sums: subspace.SubspaceAccumulator) -> Jfa:
            fitted = subspace.update(getattr(jfa, matrix), sums, self.args.likelihood, self.args.divergence)
            change: dict[str, Any] = {matrix: fitted}
            return replace(jfa, **change)

        run_em(self.args, (Jfa, subspace.SubspaceAccumulator), self.ubm.label, start, accumulate, update)
