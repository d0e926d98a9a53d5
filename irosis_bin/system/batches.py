"""Turning many recordings into their arrays on all threads, where one bad file costs only itself."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from irosis_bin.diarization.clustering import Rule
from irosis_bin.errors import InputError
from irosis_bin.io.audio import Audio, load_audio
from irosis_bin.parallel import Item, Result
from irosis_bin.system.model import Model
from irosis_bin.system.streaming import ready_batches
from irosis_bin.system.voices import Voice, finished, hear

BATCH, LINGER_SECONDS = 32, 0.2  # Scoring is several times faster in batches, so an answer waits a moment for others.
Progress = Callable[[Iterable[Any], int], Iterable[Any]]  # Passes on the items, of which there are so many.


def no_progress(items: Iterable[Item], total: int) -> Iterable[Item]:
    return items


def embedded_batches(
    model: Model, recordings: Iterable[Audio], channel: str | None
) -> Iterator[list[np.ndarray | InputError]]:
    """Yield each recording's test array or its error, in order, in batches that come as soon as they are ready."""
    return _batches(model.extractor.extract, model.extractor.finish, recordings, model.sample_rate, channel)


def heard_batches(
    model: Model, recordings: Iterable[Audio], channel: str | None, rule: Rule | None
) -> Iterator[list[list[Voice] | InputError]]:
    """Like embedded_batches, but yield each recording's voices, as `hear` finds them by this rule."""
    return _batches(partial(hear, model, rule=rule), partial(finished, model), recordings, model.sample_rate, channel)


def _batches(
    begin: Callable[[np.ndarray], Result],
    finish: Callable[[Sequence[Result]], Sequence[Result]],
    recordings: Iterable[Audio],
    rate: int,
    channel: str | None,
) -> Iterator[list[Result | InputError]]:
    """Apply `begin` to each recording's samples on all threads, and `finish` to the usable results of each batch."""

    def attempt(audio: Audio) -> Result | InputError:
        try:
            return begin(load_audio(audio, rate, channel))
        except InputError as error:
            return error
        except OSError as error:
            return InputError(str(error))
        except MemoryError:
            return InputError("the recording is too long for the memory; cut it into parts")

    for batch in ready_batches(attempt, recordings, BATCH, LINGER_SECONDS):
        usable = [each for each in batch if not isinstance(each, InputError)]
        done = iter(finish(usable) if usable else ())
        yield [each if isinstance(each, InputError) else next(done) for each in batch]
