"""The recipe of the ready model, on a few synthetic voices."""

import os
import subprocess

import numpy as np
import soundfile
import soxr

from irosis_bin.api import Model
from irosis_bin.cli import prepare_data, synthesize_voices
from irosis_bin.features import voices
from irosis_bin.io.lists import read_labels
from irosis_bin.runner.recipes import programs_folder, shell_root


def test_it_trains_a_wideband_model_with_a_network_of_its_own_and_never_on_the_dev_speakers(tmp_path, rng):
    sizes = "--background=8 --enrolled=1 --strangers=1 --sessions=2 --recordings=1 --seconds=2"
    assert synthesize_voices.main([*sizes.split(), tmp_path]) == 0
    for path in (tmp_path / "train").rglob("*.wav"):
        soundfile.write(path, soxr.resample(*soundfile.read(path), 16000), 16000)
    assert prepare_data.main([tmp_path / "train", tmp_path / "speech"]) == 0
    for folder in "words", "noises":
        (tmp_path / folder).mkdir()
    soundfile.write(tmp_path / "noises/hiss.wav", rng.normal(0, 0.1, 8000), 8000)
    for name, count in ("many", 20), ("some", 4), ("few", 2):
        session = voices.draw_session(voices.draw_voice(rng), rng)
        for number, word in enumerate(np.array_split(voices.speak(session, count, rng), count)):
            soundfile.write(tmp_path / f"words/{name}_nohash_{number}.wav", word / 2, voices.RATE)

    words = "--nj 1 --speech speech --commands words --noises noises --examples 50 --steps 1 --exp exp"
    settings = os.environ | {"PATH": f"{programs_folder()}{os.pathsep}{os.environ['PATH']}"}
    command = [shell_root() / "egs/ready_model/run.sh", *words.split()]
    result = subprocess.run(command, cwd=tmp_path, env=settings, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr

    trained = set(read_labels(tmp_path / "exp/data/train/utt2spk").values())
    assert trained & {"many", "some", "few"} == {"some"}
    own, ready = (model.extractor.extractor.embedder.streams[0] for model in (Model(tmp_path / "exp/model"), Model()))
    assert own.extractor.graph.tobytes() != ready.extractor.graph.tobytes()
    assert Model(tmp_path / "exp/model").sample_rate == 16000
    assert not list((tmp_path / "exp").rglob("*.checkpoint"))
