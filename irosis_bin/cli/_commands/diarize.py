"""Say who speaks when in each file, as RTTM.

Enrolled people get their names, and strangers are unknown1, unknown2, ... in each file. A file's id is its base name
without the extension. With --json, a line holds a file's speakers with their scores and turns.

Example:
  irosis diarize meeting.wav
  irosis diarize --gallery friends --speakers 2 call.wav
"""

import json
import logging

from irosis_bin.cli._commands._shared import diarizer_of, diarizer_options, line, takes
from irosis_bin.cli._program import Arguments, Program
from irosis_bin.cli._progress import progress_bar
from irosis_bin.errors import InputError

log = logging.getLogger(__name__)


def declare(command: Program) -> None:
    diarizer_options(command)
    command.option("--channel", "0, 1, ... or mix; by default, channels that differ are mixed")
    takes(command, "--json files")


def run(args: Arguments) -> None:
    from irosis_bin.io.audio import check_channel
    from irosis_bin.io.folders import audio_files
    from irosis_bin.io.rttm import file_id, format_rttm

    check_channel(args.channel)
    files: dict[str, str] = {}
    for file in audio_files(args.files):
        if (key := file if args.json else file_id(file)) in files:
            raise InputError(f"{line(files[key])} and {line(file)} would have one id, {key}; rename one, or run twice")
        files[key] = file
    diarizer, failed = diarizer_of(args), 0
    for key, file in progress_bar(files.items(), len(files)):
        try:
            found = diarizer.diarize(file, speakers=args.speakers, channel=args.channel)
        except (InputError, OSError) as error:
            failed += 1
            log.warning("no answer for %s: %s", line(file), line(str(error)))
            continue
        if args.json:
            speakers = [each._asdict() for each in found.speakers]
            print(json.dumps({"file": file, "speakers": speakers, "reason": found.reason}), flush=True)
        elif found.reason:
            log.warning("nobody speaks in %s: %s", line(file), found.reason)
        else:
            print(format_rttm(key, found.turns), end="", flush=True)
    if failed:
        raise InputError(f"{failed} of the {len(files)} files could not be read; see above")
