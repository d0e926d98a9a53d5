import numpy as np
import pytest
import soundfile

from irosis_bin.errors import InputError
from irosis_bin.io.sounds import NOISE_SECONDS, read_sounds


def write(folder, lengths):
    """Each clip is known by its length. Its peak is its eleventh sample."""
    for name, length in lengths.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, np.where(np.arange(length) == 10, 0.9, 0.1)[:, None] * [1, 0.5], 8000)
    (folder / "README").write_text("not audio")
    return str(folder)


def lengths(folder, responses, rate=8000):
    return sorted(map(len, read_sounds(folder, rate, responses)))


def test_musan_gives_every_usable_clip_cut_short_at_the_models_rate(tmp_path, caplog):
    clips = {
        "noise/free-sound/noise-free-sound-0000.wav": 100,
        "music/fma/music-fma-0000.wav": 8000 * (NOISE_SECONDS + 1),
    }
    folder = write(tmp_path, clips | {"speech/librivox/speech-librivox-0000.wav": 300})
    (tmp_path / "noise/broken.wav").write_text("not audio")
    assert lengths(folder, responses=False, rate=16000) == [200, 600, 16000 * NOISE_SECONDS]
    assert "broken.wav" in caplog.text


def test_rirs_noises_is_split_into_its_two_kinds_and_responses_start_at_their_peak(tmp_path):
    write(
        tmp_path / "RIRS_NOISES",
        {
            "simulated_rirs/smallroom/Room001/Room001-00001.wav": 110,
            "real_rirs_isotropic_noises/RWCP_type1_rir_circle_ane_imp000.wav": 210,
            "real_rirs_isotropic_noises/air_type1_air_binaural_aula_carolina_1_3.wav": 310,
            "real_rirs_isotropic_noises/RVB2014_type1_noise_largeroom1_1.wav": 400,
            "pointsource_noises/noise-free-sound-0000.wav": 500,
        },
    )
    for folder in tmp_path, tmp_path / "RIRS_NOISES":
        assert lengths(str(folder), responses=True) == [100, 200, 300]
        assert lengths(str(folder), responses=False) == [400, 500]


def test_any_folder_serves_and_an_empty_one_is_refused(tmp_path):
    assert read_sounds(None, 8000, responses=True) == []
    with pytest.raises(InputError, match="no usable audio"):
        read_sounds(str(tmp_path), 8000, responses=True)
    assert lengths(write(tmp_path, {"hall.wav": 110}), responses=True) == [100]
