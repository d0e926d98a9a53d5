"""Print the highest model rate, 16000 or 8000, that all the audio of a directory supports.

Only the headers of files are read, and only a sample of the commands is run.

Example:
  irosis-choose-sample-rate data/train
"""

import logging

from irosis_bin.cli._program import Arguments, Program
from irosis_bin.errors import NothingProcessed, UnusableAudio
from irosis_bin.limits import NARROW_BAND, WIDE_BAND

program = Program(__doc__)
program.option("--commands", "how many of wav.scp's commands to run", 16)
program.argument("dir", "data directory or folder of audio")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.io.audio_sources import Decoder, open_audio
    from irosis_bin.io.folders import read_speech_dir
    from irosis_bin.io.streams import is_command

    log = logging.getLogger(__name__)
    sources = [source for _, source in sorted(read_speech_dir(args.dir).lists["wav.scp"].items())]
    commands = list(filter(is_command, sources))
    runs = min(args.commands, len(commands))
    spread = [commands[index * len(commands) // runs] for index in range(runs)]
    rate, done = WIDE_BAND, 0
    for source in [*(source for source in sources if not is_command(source)), *spread]:
        try:
            with open_audio(source) as stream, Decoder(stream) as sound:
                if not sound.frames:
                    continue
        except UnusableAudio:  # Feature extraction skips and reports it.
            continue
        done += 1
        if sound.samplerate < WIDE_BAND:
            log.info("%s is at %d Hz", source, sound.samplerate)
            rate = NARROW_BAND
            break
    if not done:
        raise NothingProcessed(f"no recording of {args.dir} can be read; check that its files are audio")
    print(rate)
    log.info("chose %d Hz after reading %d headers", rate, done)
