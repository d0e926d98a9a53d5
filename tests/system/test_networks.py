"""Pretrained networks as models, on a tiny network with random weights."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import kaldiio
import numpy as np
import onnx
import pytest
import soxr
from recipes.miniatures import read_csv, run_recipe
from tiny_network import DIM, METADATA, centred_network, tiny_network

from irosis_bin.api import Gallery, InputError, Model, adapt
from irosis_bin.cli import extract_embeddings
from irosis_bin.io import published_networks
from irosis_bin.io.audio import load_audio
from irosis_bin.io.scores import read_decisions
from irosis_bin.pretrained.scorer import Heard
from irosis_bin.system.network_extractor import NetworkExtractor


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    folder = tmp_path_factory.mktemp("network")
    onnx.save(centred_network(), folder / "tiny net.onnx")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        yield folder / "tiny net.onnx"


@pytest.fixture(scope="module")
def speech(corpus):
    return [load_audio(path, 16000, None) for path in sorted(corpus.glob("enroll/*/session1/*.wav"))]


def test_a_gallery_carries_its_network(network, corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    copy = shutil.copy(network, tmp_path / "copy.onnx")
    Gallery(tmp_path / "gallery", copy).enroll_folder(corpus / "enroll")
    copy.unlink()
    shutil.rmtree(tmp_path / "cache")

    files, gallery = sorted(corpus.glob("test/speaker*/*/*.wav")), Gallery(tmp_path / "gallery")
    together = list(gallery.answers(files))
    nearest = [x.name or x.runners_up[0].name for x in together]  # Random weights seldom reach the threshold.
    assert np.mean([name == file.parts[-3] for name, file in zip(nearest, files, strict=True)]) > 0.5
    assert gallery.identify(files[3]).score == pytest.approx(together[3].score, abs=1e-3)
    assert not (tmp_path / "cache").exists()
    assert Model(network).identity == gallery.model.identity  # Prepared again, it is the same model.


def test_only_narrowband_tests_go_to_the_companion(network, speech):
    model = Model(network)
    wide = speech[0] + soxr.resample(speech[0], 32000, 16000).repeat(2)[: len(speech[0])]
    arrays = {"narrow": model.extractor.embed(speech[0]), "wide": model.extractor.embed(wide)}
    assert [Heard.unpack(each, DIM).accompanied for each in arrays.values()] == [True, False]
    backend, enrol = model.scorer.backend.model, model.extractor.embed_enrolment
    models = backend.enroll({"narrow": [enrol(speech[0])], "wide": [enrol(wide)]})
    assert backend.score(models, [*arrays.values()]).argmax(axis=0).tolist() == [0, 1]


def test_windows_equal_the_same_stretches_embedded_one_by_one(network, speech):
    extractor, starts = NetworkExtractor(network), np.arange(0, 24000, 1600)
    log_mel = [extractor.network.features.log_mel(speech[0][start:], np.arange(148)) for start in starts]
    expected = [extractor.network(each[None])[0] for each in log_mel]
    np.testing.assert_allclose(extractor.embed_windows(speech[0], starts, 24000), expected, atol=1e-4)


def test_the_network_hears_pauses_but_not_digital_silence(network, speech, rng):
    extractor, pause = NetworkExtractor(network), rng.normal(0, 30, 9600).astype(np.float32)
    samples = np.concatenate([speech[0][:16000], pause, speech[0][16000:]])
    whole = extractor.network.features.log_mel(samples, np.arange(extractor.options.count(len(samples))))
    np.testing.assert_allclose(extractor.embedding(samples), extractor.network(whole[None])[0], atol=1e-4)
    short, long = (extractor.embedding(np.pad(samples, size)) for size in (800, 16000))
    np.testing.assert_allclose(short, long, atol=1e-4)


def test_the_executable_writes_unit_vectors_that_kaldiio_reads(network, corpus, tmp_path):
    (tmp_path / "wav.scp").write_text(f"one {next(corpus.glob('enroll/*/*/*.wav'))}\n")
    assert extract_embeddings.main([network, f"scp:{tmp_path}/wav.scp", f"ark:{tmp_path}/out.ark"]) == 0
    ((key, vector),) = kaldiio.load_ark(f"{tmp_path}/out.ark")
    assert (key, vector.shape, np.linalg.norm(vector)) == ("one", (DIM,), pytest.approx(1))


def test_the_trained_model_answers_in_a_gallery_as_in_the_recipe_and_can_be_adapted(
    network, corpus, experiment, tmp_path
):
    exp = experiment(tmp_path / "exp", "--network", network, "--train", "train")
    assert json.loads((exp / "results/test/metrics.json").read_text())["eer"] < 25
    gallery = Gallery(model=exp / "model")
    gallery.enroll_folder(corpus / "enroll")
    decisions = read_decisions(exp / "results/test/decisions")
    answers = list(gallery.answers([corpus / f"test/{x.utterance}.wav" for x in decisions]))
    assert [x.score for x in answers] == pytest.approx([x.score for x in decisions], abs=1e-3)
    adapted = adapt(Model(network), corpus / "test", tmp_path / "adapted")
    assert len({Model(network).identity, gallery.model.identity, adapted.identity}) == 3


def test_the_comparison_takes_a_network_with_plda(network, corpus, tmp_path):
    words = "--train", "train", "--enroll", "enroll", "--exp", tmp_path, "--nj", "1", "--network", network
    run_recipe("compare", corpus, *words, "--systems", "network:plda", "--norms", "as", "test")
    (row,) = read_csv(tmp_path / "table.csv")
    assert (row["system"], row["norm"]) == ("network:plda", "as") and float(row["eer test"]) < 40


def external_data(model):
    onnx.external_data_helper.set_external_data(model.graph.initializer[1], "weights.bin")


def custom_operator(model):
    model.graph.node[3].domain = "my.operators"


def unknown_operator(model):
    model.graph.node[3].op_type = "Mystery"


def second_input(model):
    model.graph.input.append(onnx.helper.make_tensor_value_info("length", onnx.TensorProto.INT64, ["N"]))


def second_output(model):
    model.graph.output.append(onnx.helper.make_tensor_value_info("tensor0", onnx.TensorProto.FLOAT, None))


def fixed_length(model):
    model.graph.input[0].type.tensor_type.shape.dim[1].dim_value = 200


def other_bands(model):
    model.graph.input[0].type.tensor_type.shape.dim[2].dim_value = 30


def other_family(model):
    onnx.helper.set_model_props(model, METADATA | {"framework": "nemo"})


def broken_weights(model):
    model.graph.initializer[-1].raw_data = np.full(DIM, np.nan, "f").tobytes()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        *((size, "cut short") for size in (0, 5000, -100)),
        (external_data, "external data"),
        (custom_operator, "custom operators"),
        (unknown_operator, "Mystery"),
        (second_input, "not one array of batch, frames and bands"),
        (second_output, "not one array of batch and embedding"),
        (fixed_length, "any number of frames"),
        (other_bands, "cannot run"),
        (other_family, "'nemo'"),
        (broken_weights, "not finite"),
    ],
)
def test_an_unusable_file_is_refused_in_one_line_and_leaves_nothing(change, reason, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    model = tiny_network()
    if callable(change):
        change(model)
    (tmp_path / "bad.onnx").write_bytes(model.SerializeToString()[: None if callable(change) else change])
    for load, words in (Model, reason), (NetworkExtractor, ""):  # The second has onnxruntime's words for some faults.
        with pytest.raises(InputError, match=rf"^\S+bad.onnx is no usable speaker network, as .*{words}.*$"):
            load(tmp_path / "bad.onnx")
    assert not list(tmp_path.glob("irosis/*")) and not capfd.readouterr().err


def test_a_name_is_downloaded_once_checked_and_never_replaced_by_another_model(network, tmp_path):
    good, requests = network.read_bytes(), []
    file = published_networks.PUBLISHED["campplus"].file
    address = f"/{published_networks.REPOSITORY}/resolve/{published_networks.REVISION}/{file}"

    class Hub(BaseHTTPRequestHandler):
        contents = good[::-1]

        def do_HEAD(self):
            self.send_response(200 if self.path == address else 404)
            self.send_header("X-Repo-Commit", published_networks.REVISION)
            self.send_header("ETag", hashlib.sha256(self.contents).hexdigest())
            self.send_header("Content-Length", str(len(self.contents)))
            self.end_headers()

        def do_GET(self):
            requests.append(self.path)
            self.do_HEAD()
            self.wfile.write(self.contents)

        def log_message(self, *_):
            pass

    def describe(**settings):
        """Runs in another process, since huggingface_hub reads its settings when it is imported."""
        pin = f"n.PUBLISHED['campplus'] = n.Published({file!r}, {hashlib.sha256(good).hexdigest()!r})"
        code = f"import irosis_bin.io.published_networks as n, irosis_bin.cli.describe_model as d;{pin};exit(d.main())"
        environment = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
        environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path / "hub")}
        environment |= {"XDG_CACHE_HOME": str(tmp_path), "no_proxy": "127.0.0.1", **settings}
        command = [sys.executable, "-c", code, "--fields=system", "campplus"]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        offline, wrong = describe(HF_HUB_OFFLINE="1"), describe()
        Hub.contents = good
        first, second = describe(), describe()
        server.shutdown()
    assert offline.returncode and f"fetch https://huggingface.co{address} and give that file" in offline.stderr
    assert wrong.returncode and "wrong checksum" in wrong.stderr
    assert (first.stdout, second.stdout, requests.count(address)) == ("network\n", "network\n", 2)
