"""What the executables that read audio share: options, the choice of sample rate, and the loop over utterances."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from irosis_bin.cli._program import Arguments, Program
from irosis_bin.errors import InputError, NothingProcessed, UnusableAudio
from irosis_bin.limits import NARROW_BAND, SAMPLE_RATES, WIDE_BAND

if TYPE_CHECKING:
    import numpy as np

log = logging.getLogger(__name__)
Result = TypeVar("Result")


def audio_arguments(program: Program, with_rate: bool = True) -> None:
    if with_rate:
        program.option(
            "--sample-rate",
            "audio is resampled to this (default: 16000 if the first recording supports it, else 8000)",
            type=int,
            choices=SAMPLE_RATES,
        )
    program.option("--segments", "cut the recordings by this Kaldi segments file", metavar="FILE")
    program.option("--channel", "0, 1, ... or mix; needed only where channels differ")
    program.option("--skipped", "list unusable utterances here, with reasons; then all may be unusable", metavar="FILE")
    program.argument("recordings", "the audio, as scp:wav.scp")


def sample_rate(args: Arguments) -> int:
    """The rate asked for, or else the highest that the first readable recording supports."""
    if args.sample_rate:
        return int(args.sample_rate)
    from pathlib import Path

    from irosis_bin.io.audio_sources import Decoder, open_audio
    from irosis_bin.io.lists import read_map
    from irosis_bin.io.specifiers import parse_rspecifier

    kind, script, _ = parse_rspecifier(args.recordings)
    sources = read_map(script) if kind == "scp" else {}
    if sources and not Path(script).is_file():  # A piped list can be read only once.
        replace_list(args, sources)
    for key, source in sources.items():
        with suppress(InputError), open_audio(source) as stream, Decoder(stream) as sound:
            rate = WIDE_BAND if sound.samplerate >= WIDE_BAND else NARROW_BAND
            log.info("working at %d Hz, as recording %s is at %d Hz", rate, key, sound.samplerate)
            return rate
    return NARROW_BAND  # Nothing is readable, and reading it in earnest will say why.


def keep_utterances(args: Arguments, choose: Callable[[list[str]], Iterable[str]]) -> None:
    """Shorten the program's list to the ids chosen from it, so that the rest of the audio is never decoded."""
    from irosis_bin.io.lists import read_map
    from irosis_bin.io.specifiers import parse_rspecifier

    entries = read_map(args.segments or parse_rspecifier(args.recordings).source)
    replace_list(args, {key: entries[key] for key in sorted(choose(sorted(entries)))}, segments=bool(args.segments))


def replace_list(args: Arguments, entries: Mapping[str, str], segments: bool = False) -> None:
    """Have the program read these entries in place of its recordings, or of its segments."""
    import atexit
    import shutil
    import tempfile

    from irosis_bin.io.atomic import write_text

    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    path = f"{folder}/copy-of-the-list"
    write_text(path, "".join(f"{key} {value}\n" for key, value in entries.items()))
    if segments:
        args.segments = path
    else:
        args.recordings = f"{args.recordings.partition(':')[0]}:{path}"


def map_utterances(
    function: "Callable[[str, np.ndarray], Result]", args: Arguments, rate: int
) -> Iterator[tuple[str, Result]]:
    """Apply function(key, samples) to each utterance in order, and account for those that are unusable."""
    from irosis_bin.io.atomic import write_text
    from irosis_bin.io.recordings import read_utterances
    from irosis_bin.parallel import ordered_map

    def attempt(item: "tuple[str, np.ndarray | UnusableAudio]") -> tuple[str, Result | UnusableAudio]:
        key, samples = item
        try:
            return key, samples if isinstance(samples, UnusableAudio) else function(key, samples)
        except UnusableAudio as error:
            return key, error
        except InputError as error:
            raise InputError(f"utterance {key}: {error}") from None

    results = ordered_map(attempt, read_utterances(args.recordings, rate, args.segments, args.channel))
    if sys.stderr.isatty():
        from tqdm import tqdm

        results = iter(tqdm(results, unit=" utterances", leave=False))
    done, skipped = 0, {}
    for key, result in results:
        if isinstance(result, UnusableAudio):
            skipped[key] = " ".join(str(result).split())
            log.warning("skipping %s: %s", key, skipped[key])
        else:
            done += 1
            yield key, result
    if args.skipped:
        write_text(args.skipped, "".join(f"{key} {reason}\n" for key, reason in skipped.items()))
    if not done and not (skipped and args.skipped):
        raise NothingProcessed(f"{args.recordings} has no usable utterance ({len(skipped)} skipped); check the audio")
    log.info("done %d utterances, skipped %d", done, len(skipped))
