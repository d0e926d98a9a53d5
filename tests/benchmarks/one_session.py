"""Measure how much a calibration on one session of each speaker overrates a model, and how well that is allowed for.

  python tests/benchmarks/one_session.py [--model MODEL] [--augment] DATA

DATA has speakers with several sessions, on whom the model was not trained. Each session in turn stands for a background
without sessions, and the line that it gives is judged on the trials across sessions.
"""

import argparse
from functools import partial

from irosis_bin.features.augment import Augmenter
from irosis_bin.io.folders import read_speech_dir
from irosis_bin.io.recordings import Recordings, map_usable
from irosis_bin.scoring.calibration import fit_line, rough_line
from irosis_bin.scoring.cohort import sessions_by_speaker
from irosis_bin.scoring.held_out import TrialPlan, Trials
from irosis_bin.scoring.metrics import detection_metrics
from irosis_bin.system.backends import enroll, score_list
from irosis_bin.system.calibration import embed_for_trials
from irosis_bin.system.model import Model


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--model")
    parser.add_argument("--speakers", type=int, default=20)
    parser.add_argument("--augment", action="store_true", help="put the tests through channels, as training does")
    args = parser.parse_args()
    model, data = Model(args.model), read_speech_dir(args.data, labelled=True)
    utt2sess, backend = data.sessions(), model.scorer.backend.model
    own = ([x[:2] for x in each if len(x) > 1][:2] for each in sessions_by_speaker(data.speakers, utt2sess).values())
    own = [each for each in own if len(each) == 2][: args.speakers]
    plan = TrialPlan.of({key: data.speakers[key] for first, second in own for key in first + second}, utt2sess)
    embed = partial(embed_for_trials, plan, model.extractor, Augmenter(model.sample_rate) if args.augment else None)
    embedded = dict(map_usable(embed, Recordings.of(data, args.data).only(plan.sessions).read(model.sample_rate), {}))

    def scored(keys):
        trials = Trials(embedded[key] for key in keys if key in embedded)
        models = enroll(backend, list(zip(trials.model_speakers, trials.enrolments, strict=True)))
        scores = score_list(backend, models, trials.tests)
        return trials, scores, scores[trials.same & trials.valid], scores[~trials.same]

    def cllr(trials, scores):
        line = fit_line("none", scores, trials, *rough_line(scores, trials))
        return detection_metrics(*(line.scale * each + line.offset for each in (targets, nontargets)))["cllr"]

    trials, scores, targets, nontargets = scored(embedded)
    print(f"Cllr after calibrating across sessions: {cllr(trials, scores):.3f}")
    # A model of one session is made from one recording, so only such models are compared with it.
    single = scores[trials.whole :][(trials.same & trials.valid)[trials.whole :]].mean() - nontargets.mean()
    for sessions in zip(*own, strict=True):
        trials, scores, within, others = scored([key for session in sessions for key in session])
        share, allowed = single / (within.mean() - others.mean()), cllr(trials, scores)
        trials.within_session[:] = False
        print(f"On one session: {cllr(trials, scores):.3f}, and {allowed:.3f} with the allowance; share {share:.2f}")


if __name__ == "__main__":
    main()
