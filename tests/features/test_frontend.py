import tracemalloc

import numpy as np
import pytest
from scipy import ndimage, stats

from irosis_bin.errors import InputError, UnusableAudio
from irosis_bin.features import spectra
from irosis_bin.features.frontend import FrontEnd
from irosis_bin.features.kinds import KINDS, Kind
from irosis_bin.features.names import Stream
from irosis_bin.features.postprocess import append_deltas, normalise
from irosis_bin.features.vad import detect_speech
from irosis_bin.io.modelfile import load_model, save_model

NAMES = ["PPMD", "CUMANI60", "PRE_MFCC42_CMN", "SUB_SWCE8_MFCC20_RASTA", "LP10_MFCC20+LMS_MFCC20"]
NAMES += [f"{kind}7_D_CMS" for kind in KINDS]


def speech_features(name, samples, rate=8000):
    return FrontEnd(name, rate).extract(samples, detect_speech(samples, rate))


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("name", NAMES)
def test_features_are_finite_and_line_up_with_the_vad(talk, name, rate):
    frontend, samples = FrontEnd(name, rate), np.pad(talk(rate, syllables=3), rate // 10)
    speech = detect_speech(samples, rate)
    for features, rows in [
        (frontend.extract(samples), len(speech)),
        (frontend.extract(samples, speech), speech.sum()),
        (frontend.extract(samples, np.arange(len(speech)) == 30), 1),
        (frontend.extract(samples[-rate // 40 :]), 1),
        (frontend.extract(np.sign(np.sin(np.arange(rate // 8))) * 32767), 11),
    ]:
        assert (features.shape, features.dtype) == ((rows, frontend.dim), np.float32)
        assert np.isfinite(features).all()


@pytest.mark.parametrize("name", NAMES)
def test_gain_offset_and_padding_change_nothing(talk, rng, name):
    samples, dither = talk(syllables=5), rng.integers(-1, 2, 16000).astype(np.float32)
    expected = speech_features(name, samples)
    for variant in (samples / 32, samples + 5000, np.pad(samples, 16000), np.concatenate([dither, samples, dither])):
        assert np.abs(speech_features(name, variant) - expected).mean() < 0.003 * expected.std()


def test_ppmd_is_its_two_halves_from_one_mel_power(talk, monkeypatch):
    halves = [speech_features(f"PRE_PEAK8_{half}", talk()) for half in ("MFCC20_GAUSS300", "DSCC20(GAUSS300)_CMN")]
    rows, power = [], spectra.Multitaper.power
    monkeypatch.setattr(spectra.Multitaper, "power", lambda *args: rows.append(len(args[1])) or power(*args))
    assert np.abs(speech_features("PPMD", talk()) - np.hstack(halves)).mean() < 1e-3  # Rounding swaps a few ranks.
    assert sum(rows) == ndimage.binary_dilation(detect_speech(talk(), 8000), iterations=3).sum()


@pytest.mark.parametrize("name", [*NAMES, "DSCC20_DD", "KALDI13_D_D"])
def test_pauses_that_are_not_analysed_would_have_changed_nothing(talk, name, monkeypatch):
    samples = talk(syllables=5)
    sparing = speech_features(name, samples)
    monkeypatch.setattr(Stream, "reach", np.inf)
    assert np.abs(speech_features(name, samples) - sparing).mean() < 1e-3 * sparing.std()


def test_deltas_see_all_frames_and_cmn_only_speech(talk):
    speech, static = detect_speech(talk(), 8000), FrontEnd("MFCC21", 8000).extract(talk())
    expected = stats.zscore(append_deltas(static, 1)[speech])
    np.testing.assert_allclose(speech_features("MFCC42_CMN", talk()), expected, atol=1e-4)


def test_cumani60_normalises_before_its_deltas(talk):
    samples = talk(syllables=30)
    speech, static = detect_speech(samples, 8000), FrontEnd("MFCCE20", 8000).extract(samples)
    expected = append_deltas(normalise(static, speech, 300), 2)[speech]
    np.testing.assert_allclose(speech_features("CUMANI60", samples), expected, atol=1e-5)


def test_pca_is_trained_saved_and_named_in_the_label(talk, tmp_path):
    recordings = [(samples, detect_speech(samples, 8000)) for samples in (talk(8000, 28, 1), talk(8000, 28, 2))]
    blank = FrontEnd("MFCC5+SCF8_PCA+HSCC6_PCA", 8000)
    with pytest.raises(InputError, match="irosis-train-frontend"):
        blank.extract(talk())
    save_model(tmp_path / "frontend.npz", trained := blank.train(recordings))
    loaded = load_model(tmp_path / "frontend.npz", FrontEnd).model
    assert blank.label != loaded.label == trained.label != blank.train(recordings[:1]).label
    features = np.vstack([loaded.extract(*recording) for recording in recordings])
    np.testing.assert_allclose(np.corrcoef(features[:, 5:13].T), np.eye(8), atol=1e-3)
    np.testing.assert_allclose(np.corrcoef(features[:, 13:].T), np.eye(6), atol=1e-3)


def test_a_mask_that_does_not_fit_is_refused(talk):
    frontend, speech = FrontEnd("MFCC21", 8000), detect_speech(talk(), 8000)
    with pytest.raises(InputError, match="427 frames and the audio 428"):
        frontend.extract(talk(), speech[1:])
    with pytest.raises(UnusableAudio, match="no speech"):
        frontend.extract(talk(), np.zeros_like(speech))


@pytest.mark.parametrize("name", ["PPMD", "HSCC20"])
def test_memory_is_a_small_multiple_of_the_audio(talk, name):
    samples = np.tile(talk(), 80)
    speech_features(name, talk())
    tracemalloc.start()
    speech_features(name, samples)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * samples.nbytes


def test_one_line_registers_a_front_end(talk, monkeypatch):
    def fbank(analysis, dim):
        return spectra.floored_log(analysis.mel_power(dim))

    monkeypatch.setitem(KINDS, "FBANK", Kind(fbank, spectral=True))
    cepstra = spectra.dct(speech_features("PRE_SWCE8_FBANK30", talk()), 21)
    np.testing.assert_allclose(cepstra, speech_features("PRE_SWCE8_MFCC21", talk()), atol=2e-3)
