"""Fit the default system's fusion and calibration on speakers that it was not trained on, across their sessions.

Example:
  irosis-calibrate --utt2sess=utt2sess frontend.npz embedder.npz uncalibrated.npz held_out scp:wav.scp backend.npz
"""

from irosis_bin.cli._audio import audio_arguments, map_utterances, recordings
from irosis_bin.cli._ensemble import augmenter, augmenter_options
from irosis_bin.cli._labels import read_sessions, sessions_option
from irosis_bin.cli._program import Arguments, Program

program = Program(__doc__)
sessions_option(program)
augmenter_options(program)
program.argument("frontend", "from irosis-train-frontend")
program.argument("embedder", "from irosis-train-embedder")
program.argument("backend", "the back end that goes with it")
program.argument("utt2spk", "the utterances to use, with their speakers")
audio_arguments(program, with_rate=False)
program.argument("output", "back end to write")


@program.main
def main(args: Arguments) -> None:
    import numpy as np

    from irosis_bin.ensemble.augmentation import NARROW_SHARE
    from irosis_bin.ensemble.examples import seeded
    from irosis_bin.ensemble.fusion_training import train_fusion
    from irosis_bin.ensemble.scorer import EnsembleScorer
    from irosis_bin.io.lists import read_labels
    from irosis_bin.io.modelfile import load_model, save_model
    from irosis_bin.scoring.held_out import EmbeddedRecording, TrialPlan, Trials
    from irosis_bin.system.calibration import embed_for_trials
    from irosis_bin.system.ensemble_extractor import EnsembleExtractor

    extractor = EnsembleExtractor(args.frontend, args.embedder)
    scorer, rate = load_model(args.backend, EnsembleScorer, origin=extractor.label).model, extractor.sample_rate
    plan = TrialPlan.of(read_labels(args.utt2spk), read_sessions(args))
    channels = augmenter(args, rate)

    def embed(key: str, samples: np.ndarray) -> EmbeddedRecording:
        """Some whole sessions are made narrowband, so that enrolments come in both bands."""
        if seeded(plan.utt2spk[key], plan.sessions[key]).random() < NARROW_SHARE:
            samples = channels.copy(samples, "clean", True, seeded(key, 1))
        return embed_for_trials(plan, extractor, channels, key, samples)

    embedded = dict(map_utterances(embed, args, recordings(args).only(plan.sessions), rate))
    save_model(args.output, train_fusion(scorer, Trials(embedded[key] for key in sorted(embedded))), extractor.label)
