"""Compute the features of planned examples: pieces of recordings with other voices, rooms, noise and handsets.

No audio is written. An example depends on its id, its recording and --seed alone.

Example:
  irosis-augment-feats --noises=musan frontend.npz examples scp:wav.scp ark,scp:feats.ark,feats.scp
"""

import logging
from contextlib import suppress

from irosis_bin.cli._audio import audio_arguments, map_utterances, recordings
from irosis_bin.cli._ensemble import augmenter, augmenter_options
from irosis_bin.cli._program import Arguments, Program
from irosis_bin.errors import UnusableAudio

program = Program(__doc__)
program.option("--seed", "seed of the augmentation", 0)
augmenter_options(program)
program.argument("frontend", "from irosis-train-frontend")
program.argument("examples", "list from irosis-plan-examples; those of other recordings are passed over")
audio_arguments(program, with_rate=False)
program.argument("feats", "table to write, compressed to one byte for each value")


@program.main
def main(args: Arguments) -> None:
    import numpy as np

    from irosis_bin.ensemble.examples import LONGEST, SHORTEST, Example, random_piece, seeded
    from irosis_bin.features.frontend import FrontEnd
    from irosis_bin.features.vad import detect_speech
    from irosis_bin.io.examples import read_examples
    from irosis_bin.io.modelfile import load_model
    from irosis_bin.io.speech_detector import speech_detector
    from irosis_bin.io.tables import TableWriter
    from irosis_bin.system.speech import speech_alone

    frontend = load_model(args.frontend, FrontEnd).model
    rate, channels = frontend.sample_rate, augmenter(args, frontend.sample_rate)
    planned: dict[str, list[Example]] = {}
    for example in read_examples(args.examples):
        planned.setdefault(example.utterance, []).append(example)

    def compute(key: str, samples: np.ndarray) -> dict[str, np.ndarray]:
        samples = speech_alone(speech_detector(), samples, rate)
        speech, results = detect_speech(samples, rate, frontend.margin, check_noise=False), {}
        for example in planned.get(key, ()):
            rng = seeded(example.key, args.seed)
            piece = random_piece(samples, speech, rate, rng.uniform(SHORTEST, LONGEST), rng)
            piece = channels.example(piece, example.condition, rng, example.speed)
            with suppress(UnusableAudio):  # The noise drowned this one.
                results[example.key] = frontend.speech_features(piece, check_noise=False)
        return results

    done = 0
    with TableWriter(args.feats, frontend.label, compress="evenly") as writer:
        for _, results in map_utterances(compute, args, recordings(args), rate):
            for key, features in results.items():
                writer.write(key, features)
            done += len(results)
    logging.getLogger(__name__).info("wrote %d examples", done)
