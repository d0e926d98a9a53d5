import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from recipes.miniatures import SMALL, columns, run_local, run_recipe, speech, write_audio, write_lines

from irosis_bin.io.scores import read_scores


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) * server.resumes
        server.starts.append(start)
        body = server.archive[start:]
        self.send_response(416 if not body else 206 if server.resumes else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: server.cut])

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror():
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.starts, server.cut, server.resumes = [], None, True
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def publish(mirror, folder, add):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        add(archive)
    mirror.archive = buffer.getvalue()
    write_lines(folder / "md5", [f"{hashlib.md5(mirror.archive).hexdigest()}  dev-clean.tar.gz"])


def member(name, kind=tarfile.REGTYPE):
    info = tarfile.TarInfo(name)
    info.type = kind
    return lambda archive: archive.addfile(info, io.BytesIO())


def download(mirror, folder, status=0):
    return run_local("download_librispeech", folder, mirror.url, "md5", "corpus", "dev-clean", status=status)


def write_corpus(folder, subsets):
    readers = (f"{person} | {'MF'[person % 2]} | subset | 25.0 | |A|" for person in range(20))
    write_lines(folder / "SPEAKERS.TXT", [";ID |SEX| SUBSET", *readers])
    for subset, people in subsets.items():
        for person in people:
            for chapter, take in ((0, 0), (0, 1), (1, 0), (1, 1)):
                path = folder / f"{subset}/{person}/{chapter}/{person}-{chapter}-{take:04}.flac"
                write_audio(path, speech(person, chapter, take))
    return folder


def test_from_a_broken_download_to_scores(tmp_path, mirror):
    corpus = write_corpus(tmp_path / "original", {"dev-clean": range(12)})
    publish(mirror, tmp_path, lambda archive: archive.add(corpus, "LibriSpeech"))
    options = "--download", "corpus", "--url", mirror.url, "--checksums", "md5", "--subsets", "dev-clean"
    options += *SMALL, "--system", "gmm", "--protocol-opts", "--enroll-seconds=3", "--exp", "exp"
    mirror.cut = 5000
    assert "run again to resume" in run_recipe("librispeech", tmp_path, *options, status=255).stderr
    mirror.cut = None
    run_recipe("librispeech", tmp_path, *options, "--stop-stage", "7")
    download(mirror, tmp_path)
    assert mirror.starts == [0, 5000]
    assert read_scores(tmp_path / "exp/raw/test/scores.npz").values.shape == (4, 4 * 2 + 2 * 4)


def test_protocol_crosses_chapters_has_strangers_and_follows_its_seed(tmp_path):
    write_corpus(tmp_path / "corpus", {"train-clean-100": range(3), "dev-clean": range(3, 12)})
    for out, seed in (("a", 0), ("b", 0), ("c", 1)):
        run_local("prepare_librispeech", tmp_path, f"--seed={seed}", "--enroll-seconds=1", "corpus", out)
    sessions = {name: {x for _, x in columns(tmp_path / f"a/{name}/utt2sess")} for name in ("train", "enroll", "test")}
    speakers = {name: {session.split("-")[0] for session in each} for name, each in sessions.items()}
    assert speakers["train"] == {"0", "1", "2"} and not speakers["train"] & speakers["test"]
    assert speakers["enroll"] < speakers["test"] and len(speakers["enroll"]) == len(sessions["enroll"]) == 6
    assert not sessions["enroll"] & sessions["test"]
    first, again, other = (columns(tmp_path / out / "enroll/utt2spk") for out in "abc")
    assert first == again != other


@pytest.mark.parametrize(("resumes", "held"), [(False, 20), (True, None)])
def test_a_server_without_ranges_and_a_file_that_is_whole_already(tmp_path, mirror, resumes, held):
    publish(mirror, tmp_path, member("LibriSpeech/dev-clean/a"))
    mirror.resumes = resumes
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/dev-clean.tar.gz").write_bytes(mirror.archive[:held])
    download(mirror, tmp_path)
    assert (tmp_path / "corpus/LibriSpeech/dev-clean/a").is_file()


def test_a_wrong_checksum_unpacks_nothing(tmp_path, mirror):
    publish(mirror, tmp_path, member("LibriSpeech/a"))
    mirror.archive += b"\0"
    assert "checksum" in download(mirror, tmp_path, 255).stderr
    assert not list((tmp_path / "corpus").iterdir())


@pytest.mark.parametrize("add", [member("LibriSpeech/../../stray"), member("LibriSpeech/stray", tarfile.SYMTYPE)])
def test_only_plain_files_of_the_corpus_are_unpacked(tmp_path, mirror, add):
    publish(mirror, tmp_path, add)
    assert "no plain file" in download(mirror, tmp_path, 255).stderr
    assert not list(tmp_path.rglob("stray"))
