import numpy as np
import soundfile

from irosis_bin.cli import synthesize_voices
from irosis_bin.features.frontend import FrontEnd
from irosis_bin.features.vad import detect_speech
from irosis_bin.features.voices import RATE, draw_session, draw_voice, speak
from irosis_bin.scoring.roc import equal_error_rate

SMALL = ["--background=2", "--enrolled=2", "--strangers=1", "--recordings=1", "--seconds=1"]


def test_layout_and_seeds(tmp_path):
    def make(name, *options):
        assert synthesize_voices.main([*SMALL, *options, tmp_path / name]) == 0
        return {path.relative_to(tmp_path / name).parts: path.read_bytes() for path in tmp_path.glob(f"{name}/*/*/*/*")}

    files = make("a")
    train, enroll, test = ({key[1:3] for key in files if key[0] == part} for part in ("train", "enroll", "test"))
    assert (len(train), len(enroll), len(test), len(train | enroll | test)) == (6, 4, 9, 19)
    assert dict(enroll).keys() < dict(test).keys()
    assert not dict(train).keys() & dict(test).keys()
    assert len(set(files.values())) == len(files)
    assert files.items() < make("b", "--enrolled=3").items()
    assert not set(files.values()) & set(make("c", "--seed=1").values())
    assert synthesize_voices.main([*SMALL, tmp_path / "b"]) == 255
    info = soundfile.info(next(tmp_path.rglob("*.wav")))
    assert (info.samplerate, info.frames) == (8000, 8000)


def test_voices_are_speech_and_tell_people_apart_imperfectly(rng):
    front_end, covariances = FrontEnd("MFCC21_CMN", RATE), []
    for voice in (draw_voice(rng) for _ in range(30)):
        for _ in range(2):
            samples = (32768 * speak(draw_session(voice, rng), 6, rng)).astype(np.float32)
            speech = detect_speech(samples, RATE)
            assert 0.4 < speech.mean() < 0.95
            covariances.append(np.cov(front_end.extract(samples, speech).T))
    ratios = np.einsum("aij,bij->ab", np.linalg.inv(covariances), covariances)
    scores, same = -(ratios * ratios.T)[::2, 1::2], np.eye(30, dtype=bool)
    assert 0.02 < equal_error_rate(scores[same], scores[~same]) < 0.35
