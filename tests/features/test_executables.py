import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

from irosis_bin.cli import compute_feats, compute_vad, train_frontend
from irosis_bin.features.frontend import FrontEnd
from irosis_bin.features.vad import detect_speech
from irosis_bin.io.tables import read_table, table_origin

needs_kaldi = pytest.mark.skipif(not shutil.which("compute-mfcc-feats"), reason="Kaldi is not on PATH")


@pytest.fixture(autouse=True)
def audio(talk, tmp_path, monkeypatch):
    """wav.scp lists two voices among unusable files, bad.scp those alone, and 8000.scp and 16000.scp one voice."""
    monkeypatch.chdir(tmp_path)
    signals = {"a": talk(seed=1), "b": talk(seed=2), "wide": talk(16000), "silent": np.zeros(8000)}
    signals = {key: samples.astype(np.int16) for key, samples in signals.items()}
    for key, samples in signals.items():
        soundfile.write(f"{key}.wav", samples, 16000 if key == "wide" else 8000)
    Path("text.wav").write_text("no audio")
    for name, keys in {"wav": "text a silent b", "bad": "text silent", "8000": "a", "16000": "wide"}.items():
        Path(f"{name}.scp").write_text("".join(f"{key} {key}.wav\n" for key in keys.split()))
    return {key: samples.astype(np.float32) for key, samples in signals.items()}


def test_one_pass_and_two_passes_give_the_speech_frames(audio):
    assert compute_vad.main(["scp:wav.scp", "ark,scp:vad.ark,vad.scp"]) == 0
    assert compute_feats.main(["--vad=scp:vad.scp", "--skipped=two", "scp:wav.scp", "ark:two.ark"]) == 0
    assert compute_feats.main(["--write-vad=ark:v.ark", "--skipped=one", "scp:wav.scp", "ark:one.ark"]) == 0
    for first, second in [("one.ark", "two.ark"), ("v.ark", "vad.ark"), ("one", "two")]:
        assert Path(first).read_bytes() == Path(second).read_bytes()
    features = dict(read_table("ark:one.ark"))
    assert list(features) == ["a", "b"]
    expected = FrontEnd("PPMD", 8000).extract(audio["b"], detect_speech(audio["b"], 8000))
    assert np.abs(features["b"] - expected).mean() < 1e-3  # BLAS rounds by its threads, which swaps a few ranks.
    assert table_origin("ark:one.ark") == "PPMD at 8000 Hz"
    assert Path("one").read_text().startswith("text ")
    assert Path("one").read_text().endswith("\nsilent no speech\n")


@pytest.mark.parametrize(
    ("words", "rate"),
    [(["scp:16000.scp"], 16000), (["scp:cat 16000.scp |"], 16000), (["--sample-rate=8000", "scp:16000.scp"], 8000)],
)
def test_sample_rate_and_every_frame_without_a_vad(words, rate):
    assert compute_feats.main(["--type=mfcc13", "--compress", "--skipped=skipped", *words, "ark:feats.ark"]) == 0
    assert table_origin("ark:feats.ark") == f"MFCC13 at {rate} Hz"
    assert dict(read_table("ark:feats.ark"))["wide"].shape == (428, 13)
    assert b"CM" in Path("feats.ark").read_bytes()[:12]
    assert Path("skipped").read_text() == ""


@pytest.mark.parametrize(("program", "words"), [(compute_vad, []), (compute_feats, ["--write-vad=ark:vad.ark"])])
def test_a_shard_without_speech_succeeds_only_if_it_can_say_so(program, words):
    assert program.main([*words, "scp:bad.scp", "ark:out.ark"]) == 1
    assert not list(Path().glob("*.ark"))
    assert program.main([*words, "--skipped=skipped", "scp:bad.scp", "ark:out.ark"]) == 0
    assert Path("out.ark").read_bytes() == b""
    assert len(Path("skipped").read_text().splitlines()) == 2


@pytest.mark.parametrize(
    ("vad", "message"),
    [("b [ 1 ]", "utterance a: it is not in"), ("a [ 1 0 ]", "has 2 frames"), ("a [ 0.5 ]", "no vector of 0 and 1")],
)
def test_a_wrong_vad_is_an_error(capsys, vad, message):
    Path("vad.txt").write_text(vad + "\n")
    assert compute_feats.main(["--vad=ark:vad.txt", "scp:8000.scp", "ark:feats.ark"]) == 255
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("words", [["--frontend=f.npz", "--type=PPMD"], ["--vad=ark:a", "--write-vad=ark:b"]])
def test_conflicting_options(words):
    with pytest.raises(SystemExit, match="1"):
        compute_feats.main([*words, "scp:wav.scp", "ark:feats.ark"])


def test_a_front_end_without_pca_reads_no_audio():
    Path("absent.scp").write_text("a absent.wav\n")
    assert train_frontend.main(["--type=CUMANI60", "--sample-rate=16000", "scp:absent.scp", "frontend.npz"]) == 0
    assert compute_feats.main(["--frontend=frontend.npz", "scp:8000.scp", "ark:feats.ark"]) == 0
    assert table_origin("ark:feats.ark") == "CUMANI60 at 16000 Hz"


@pytest.mark.parametrize("words", [[], ["--segments=segments"]])
def test_a_trained_pca_decorrelates_the_features(words):
    Path("segments").write_text("a1 a 0 2\na2 a 2 4\nb1 b 1 -1\n")
    assert compute_feats.main(["--type=SCF6_PCA", *words, "scp:wav.scp", "ark:feats.ark"]) == 255
    assert train_frontend.main(["--type=SCF6_PCA", *words, "scp:wav.scp", "frontend.npz"]) == 0
    assert compute_feats.main(["--frontend=frontend.npz", "--write-vad=ark:v", *words, "scp:wav.scp", "ark:f"]) == 0
    features = np.vstack([matrix for _, matrix in read_table("ark:f")])
    np.testing.assert_allclose(np.corrcoef(features.T), np.eye(6), atol=1e-3)


@needs_kaldi
@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("dim", [13, 30])
def test_kaldi_type_equals_kaldi(rate, dim):
    options = ["--dither=0", f"--sample-frequency={rate}", f"--num-ceps={dim}", f"--num-mel-bins={max(23, dim)}"]
    Path("both.scp").write_text(Path(f"{rate}.scp").read_text() + ("silent silent.wav\n" if rate == 8000 else ""))
    subprocess.run(["compute-mfcc-feats", *options, "scp:both.scp", "ark:theirs.ark"], check=True)
    assert compute_feats.main([f"--type=KALDI{dim}", "scp:both.scp", "ark:ours.ark"]) == 0
    for (_, ours), (_, theirs) in zip(read_table("ark:ours.ark"), read_table("ark:theirs.ark"), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-3)


@needs_kaldi
def test_kaldi_selects_our_speech_frames():
    assert compute_feats.main(["--type=MFCC42", "scp:8000.scp", "ark,scp:all.ark,all.scp"]) == 0
    assert compute_feats.main(["--type=MFCC42", "--write-vad=ark:vad.ark", "scp:8000.scp", "ark:ours.ark"]) == 0
    subprocess.run(["select-voiced-frames", "scp:all.scp", "ark:vad.ark", "ark:theirs.ark"], check=True)
    np.testing.assert_allclose(*(dict(read_table(f"ark:{side}.ark"))["a"] for side in ("theirs", "ours")), atol=1e-3)
