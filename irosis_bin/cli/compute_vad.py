"""Mark each 10 ms frame as speech (1) or not (0), by two-means clustering of frame energies.

A recording that holds no speech is skipped.

Example:
  irosis-compute-vad scp:wav.scp ark,scp:vad.ark,vad.scp
"""

from irosis_bin.cli._audio import audio_arguments, map_utterances, recordings, sample_rate
from irosis_bin.cli._program import Arguments, Program, up_to
from irosis_bin.limits import MAX_MARGIN

program = Program(__doc__)
program.option("--margin", "frames on either side of loud speech to keep too", 0, type=up_to(MAX_MARGIN))
audio_arguments(program)
program.argument("vad", "where to write one vector for each utterance")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.features.vad import detect_speech
    from irosis_bin.io.tables import TableWriter

    audio = recordings(args)
    rate = sample_rate(args, audio)
    with TableWriter(args.vad) as writer:
        for key, speech in map_utterances(
            lambda _, samples: detect_speech(samples, rate, args.margin), args, audio, rate
        ):
            writer.write(key, speech.astype("float32"))
