"""Save a front end for irosis-compute-feats --frontend, training its PCA if the name has one.

Audio is read only for a PCA, which is fitted to the speech frames of a fixed sample of the utterances.

Example:
  irosis-train-frontend --type=MFCC21_CMN+SCF20_PCA --sample-rate=8000 scp:wav.scp frontend.npz
"""

import logging

from irosis_bin.cli._audio import audio_arguments, map_utterances, recordings, sample_rate
from irosis_bin.cli._program import Arguments, Program, up_to
from irosis_bin.limits import MAX_MARGIN

log = logging.getLogger(__name__)
program = Program(__doc__)
program.option("--type", "a feature name", "PPMD", metavar="NAME")
program.option("--margin", "frames on either side of loud speech that its VAD keeps too", 0, type=up_to(MAX_MARGIN))
program.option("--max-utterances", "how many utterances to train a PCA on", 500)
audio_arguments(program)
program.argument("frontend", "the .npz file to write")


@program.main
def main(args: Arguments) -> None:
    import random

    from irosis_bin.features.frontend import FrontEnd
    from irosis_bin.io.atomic import write_text
    from irosis_bin.io.modelfile import save_model

    audio = recordings(args)
    frontend = FrontEnd(args.type, sample_rate(args, audio), margin=args.margin)
    rate = frontend.sample_rate
    if frontend.needs_training:
        keys = sorted(audio.utterances)
        audio = audio.only(random.Random(0).sample(keys, min(args.max_utterances, len(keys))))
        heard = map_utterances(lambda _, samples: (samples, frontend.find_speech(samples)), args, audio, rate)
        frontend = frontend.train(recording for _, recording in heard)
    elif args.skipped:
        write_text(args.skipped, "")
    save_model(args.frontend, frontend)
    log.info("saved 1 front end: %s, %d dimensions", frontend.label, frontend.dim)
