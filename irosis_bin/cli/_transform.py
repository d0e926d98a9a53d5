"""The loop of the programs that turn each entry of one table into an entry of another."""

import logging
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from irosis_bin.cli._program import Arguments

if TYPE_CHECKING:
    import numpy as np

    from irosis_bin.io.collection import Shape
    from irosis_bin.io.modelfile import Stored


def transform_table(
    args: Arguments, model: "Stored[Any]", shape: "Shape", function: Callable[[Sequence["np.ndarray"]], "np.ndarray"]
) -> None:
    """An empty table gives an empty table, since a shard may hold only unusable recordings."""
    from tqdm import tqdm

    from irosis_bin.io.collection import batches
    from irosis_bin.io.tables import TableWriter, read_table
    from irosis_bin.parallel import ordered_map

    entries = batches(read_table(args.input, model.origin), shape, args.input)
    done = 0
    with TableWriter(args.output, model.label) as writer, tqdm(disable=None, unit=" utterances", leave=False) as bar:
        for keys, results in ordered_map(lambda batch: (list(batch), function(list(batch.values()))), entries):
            for key, result in zip(keys, results, strict=True):
                writer.write(key, result)
            done += len(keys)
            bar.update(len(keys))
    logging.getLogger(__name__).info("wrote %d entries", done)
