"""To a model of real speech, synthetic voices share one very odd channel."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from irosis_bin.api import Gallery, Model
from irosis_bin.cli import synthesize_voices
from irosis_bin.io.audio import load_audio
from irosis_bin.scoring.gallery import gallery_threshold
from irosis_bin.system.enrolment import embed_speech
from irosis_bin.system.speech import speech_alone

VERSION_1 = Path(__file__).parents[1] / "fixtures/version1"


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """The ready model's scorer, six people's arrays and pseudo-impostors, and ten strangers' arrays."""
    folder, model = tmp_path_factory.mktemp("voices"), Model()
    sizes = "--background=1 --enrolled=6 --strangers=10 --test-sessions=1 --recordings=2 --seconds=3"
    assert synthesize_voices.main([*sizes.split(), folder]) == 0
    own, pseudo = {}, {}
    for path in sorted(folder.glob("enroll/*/*/*.wav")):
        speech = speech_alone(model.extractor.detector, load_audio(path, model.sample_rate), model.sample_rate)
        array, others = embed_speech(model.extractor.extractor, speech)
        own.setdefault(path.parts[-3], []).append(array)
        pseudo.setdefault(path.parts[-3], []).extend(others)
    strangers = folder.glob("test/stranger*/*/*.wav")
    tests = {str(path): model.extractor.embed(load_audio(path, model.sample_rate)) for path in strangers}
    return model.scorer, own, pseudo, tests


def named(scene, names, with_audio):
    scorer, own, pseudo, tests = scene
    speakers = scorer.enroll({name: own[name] for name in names}, pseudo=pseudo if with_audio else None)
    return scorer.score(speakers, tests).values.max(axis=0), scorer.thresholds(speakers, own.get)(0.05, None)


def test_the_correction_takes_most_of_a_shared_channel_out_of_one_persons_scores(scene):
    for name in scene[1]:
        corrected, plain = (named(scene, [name], with_audio)[0].mean() for with_audio in (True, False))
        usual = scene[0].moments[0]
        assert plain > 5 and corrected - usual < 0.6 * (plain - usual)


@pytest.mark.parametrize("with_audio", [True, False])
def test_a_gallery_of_six_turns_away_strangers_who_would_pass_the_usual_threshold(scene, with_audio):
    scores, threshold = named(scene, scene[1], with_audio)
    usual = gallery_threshold(scene[0].calibrator.nontargets, 6, 0.05)
    assert np.mean(scores >= threshold) <= 0.2 < np.mean(named(scene, scene[1], False)[0] >= usual)


def test_the_threshold_does_not_depend_on_the_order_of_people_or_recordings(scene):
    scorer, own, pseudo, _ = scene
    forward, backward = (scorer.enroll(dict(order(own.items())), pseudo=pseudo) for order in (list, reversed))
    again = scorer.thresholds(backward, lambda name: own[name][::-1])(0.05, None)
    assert scorer.thresholds(forward, own.get)(0.05, None) == pytest.approx(again, abs=1e-3)


@pytest.mark.parametrize("system", ["default", "jfa"])
def test_enrolling_again_gives_an_old_gallery_the_correction_one_person_at_a_time(tmp_path, system):
    old = Gallery(shutil.copytree(VERSION_1 / "galleries" / system, tmp_path / "gallery"))
    new, test = Gallery(None, VERSION_1 / "models" / system), VERSION_1 / "audio/test.flac"
    seen = [old.identify(test)]
    for name in "Bo", "Ada":
        new.enroll(name, VERSION_1 / f"audio/{name}.flac")
        assert old.enroll(name, VERSION_1 / f"audio/{name}.flac").added == 1
        seen.append(old.identify(test))
    assert old.speakers() == {"Ada": 1, "Bo": 1} and len({answer.threshold for answer in seen}) > 1
    assert (seen[-1].score, seen[-1].threshold) == pytest.approx(
        (new.identify(test).score, new.identify(test).threshold), abs=1e-3
    )
    assert old.enroll("Bo", VERSION_1 / "audio/Bo.flac").repeated == 1
