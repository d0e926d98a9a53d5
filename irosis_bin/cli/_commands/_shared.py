"""The options, arguments and form of output that several subcommands have."""

import re
from typing import TYPE_CHECKING, Any

from irosis_bin.cli._program import Arguments, Program, share, up_to
from irosis_bin.errors import InputError
from irosis_bin.limits import MAX_SPEAKERS
from irosis_bin.scoring.names import FALSE_ALARM

if TYPE_CHECKING:
    from irosis_bin.system.diarization import Diarizer
    from irosis_bin.system.gallery import Gallery

SHARED: dict[str, dict[str, Any]] = {
    "--model": {
        "help": "a model folder, a network's .onnx file or its name; by default a gallery's own or the ready model",
        "metavar": "MODEL",
    },
    "--false-alarm": {"help": "share of strangers' recordings that may pass", "default": FALSE_ALARM, "type": share},
    "--threshold": {"help": "the score to require, in place of --false-alarm", "type": float, "metavar": "SCORE"},
    "--channel": {"help": "0, 1, ... or mix; needed only where channels differ"},
    "--json": {"help": "print a JSON object a line", "default": False},
    "gallery": {"help": "the gallery's folder"},
    "speech_dir": {"help": "folder tree <speaker>/[<session>/]<audio file>, or Kaldi data directory"},
    "name": {"help": "an enrolled speaker"},
    "files": {"help": "audio files, or folders of them", "nargs": "+"},
}


def takes(command: Program, words: str) -> None:
    """Give a command these of the SHARED options and arguments."""
    for word in words.split():
        (command.option if word.startswith("--") else command.argument)(word, **SHARED[word])


def diarizer_options(command: Program) -> None:
    command.option("--gallery", "give the names of those enrolled here")
    number = up_to(MAX_SPEAKERS, least=1)
    command.option("--speakers", "how many speak in each recording; by default it is found", type=number, metavar="N")
    takes(command, "--model --false-alarm --threshold")


def diarizer_of(args: Arguments) -> "Diarizer":
    from irosis_bin.system.diarization import Diarizer
    from irosis_bin.system.gallery import Gallery

    gallery, model = (Gallery(args.gallery, args.model), None) if args.gallery else (None, args.model)
    return Diarizer(gallery, model=model, false_alarm=args.false_alarm, threshold=args.threshold)


def existing_gallery(folder: str) -> "Gallery":
    from irosis_bin.system.gallery import Gallery

    gallery = Gallery(folder)
    if not gallery.exists:
        raise InputError(f"there is no gallery {folder}; make one with irosis enroll")
    return gallery


def line(*cells: str) -> str:
    """Join cells by tabs. Tabs, line breaks and the like in a cell are written as backslash escapes."""
    unsafe = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
    return "\t".join(unsafe.sub(lambda found: ascii(found[0])[1:-1], cell) for cell in cells)
