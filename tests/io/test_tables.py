import os
import pickle
import shutil
import struct
import subprocess
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from irosis_bin.cli.copy_feats import main as copy_feats
from irosis_bin.errors import InputError
from irosis_bin.io.lists import read_map
from irosis_bin.io.specifiers import parse_location, parse_rspecifier, parse_wspecifier
from irosis_bin.io.tables import MAX_OPEN_FILES, RandomTable, TableWriter, read_table, table_origin

needs_kaldi = pytest.mark.skipif(not shutil.which("copy-feats"), reason="Kaldi is not on PATH")
fuzzed = settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
both_readers = pytest.mark.parametrize("reader", [read_table, RandomTable])


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def matrices(rng):
    return {key: rng.normal(size=(rows, 5)).astype(np.float32) for key, rows in [("b", 40), ("é", 1), ("a", 6)]}


def write(wspecifier, arrays, **options):
    with TableWriter(wspecifier, **options) as writer:
        for key, array in arrays.items():
            writer.write(key, array)


def assert_same(table, expected, tolerance=0):
    table = dict(table)
    assert list(table) == list(expected)
    for key, array in expected.items():
        assert table[key].shape == array.shape and table[key].flags.writeable and table[key].flags.c_contiguous
        assert_allclose(table[key], array, atol=tolerance)


@both_readers
@pytest.mark.parametrize("flags", ["", ",t", ",b,f", ",nf"])
def test_round_trips(matrices, reader, flags):
    arrays = matrices | {"vector": np.float32([0, 0.5, 1e-20]), "none": np.zeros(0), "empty": np.zeros((0, 0))}
    write(f"ark,scp{flags}:x.ark,x.scp", arrays)
    write(f"ark{flags}:| gzip > x.gz", arrays)
    for rspecifier in "ark:x.ark", "scp,s,cs,o:x.scp", "t,ark:gzip -dc x.gz |", "scp:cat x.scp |":
        assert_same(reader(rspecifier), arrays)


def test_doubles_keep_their_precision_and_masks_become_floats():
    write("ark:x", {"double": np.array([1 + 1e-12]), "mask": np.array([True, False])})
    table = RandomTable("ark:x")
    assert table["double"][0] == 1 + 1e-12
    assert table["mask"].dtype == np.float32 and table["mask"].tolist() == [1, 0]
    assert "other" not in table and table.get("other") is None


def test_concatenated_archives_may_mix_text_and_binary_but_not_repeat_keys(matrices):
    write("ark:x", matrices)
    Path("y").write_bytes(b"v  [ 0 0.5 ]\r\nm [\r\n 1 2\r\n 3 4\r\n]")
    assert_same(read_table("ark:cat x y |"), matrices | {"v": np.array([0, 0.5]), "m": np.array([[1, 2], [3, 4]])})
    with pytest.raises(InputError, match="key b occurs twice"):
        dict(read_table("ark:cat x x |"))


def test_odd_paths_are_listed_absolutely(matrices):
    folder = "a b,c:12 [0:1] 'q\" $x;|é"
    write(f"ark,scp:{folder}/x.ark,{folder}/x.scp", matrices)
    assert read_map(f"{folder}/x.scp")["b"] == f"{Path.cwd()}/{folder}/x.ark:2"
    assert_same(read_table(f"scp:{folder}/x.scp"), matrices)


def test_scp_values_with_ranges_files_and_commands(matrices):
    write("ark:x", matrices)
    whole = matrices["b"]
    Path("one").write_bytes(Path("x").read_bytes()[2:])
    cases = {"x:2[1:3]": whole[1:4], "x:2[0:0,2:4]": whole[:1, 2:], "x:2[:,1:1]": whole[:, 1:2], "one": whole}
    cases |= {"cat one |": whole, "one[38:41]": whole[38:]}
    for value, expected in cases.items():
        Path("list").write_text(f"k {value}\n")
        assert_array_equal(RandomTable("scp:list")["k"], expected)
    for span in "[3:2]", "[0:50]", "[:,0:5]", "[40:40]":
        Path("list").write_text(f"k x:2{span}\n")
        with pytest.raises(InputError, match=r"entry k .* range"):
            dict(read_table("scp:list"))


@both_readers
def test_permissive_reading_skips_only_what_is_damaged(matrices, reader):
    write("ark:x", matrices)
    Path("list").write_text("gone nowhere:2\nfails false |\nwrong x:7\nb x:2\n")
    Path("cut").write_bytes(Path("x").read_bytes()[:-4])
    assert list(dict(reader("scp,p:list"))) == ["b"]
    assert list(dict(reader("ark,p:cut"))) == ["b", "é"]
    with pytest.raises(InputError, match=r"entry gone .*nowhere"):
        dict(reader("scp:list"))
    with pytest.raises(InputError, match="entry a: it is cut short"):
        dict(reader("ark:cut"))


@pytest.mark.parametrize("command", ["cat x; exit 1", "head -c 30 x; exit 1", "false", "false | cat"])
def test_failing_pipe_publishes_nothing(matrices, command, capsys):
    write("ark:x", matrices)
    assert copy_feats([f"ark:{command} |", "ark,scp:y.ark,y.scp"]) == 255
    assert f"`{command}` failed with status 1" in capsys.readouterr().err
    assert os.listdir() == ["x"]


@pytest.mark.parametrize(("command", "message"), [("cat >/dev/null; exit 3", "status 3"), ("true", "stopped reading")])
def test_failing_output_pipe(command, message):
    with pytest.raises(InputError, match=message):
        write(f"ark:| {command}", {"k": np.zeros(100_000)})


def test_failed_writer_leaves_the_earlier_table(matrices):
    write("ark,scp:x.ark,x.scp", matrices, origin="first")
    with pytest.raises(InputError, match="whitespace"):
        write("ark,scp:x.ark,x.scp", {"fine": np.ones(2), "two words": np.ones(2)}, origin="second")
    assert_same(read_table("scp:x.scp", "first"), matrices)


class Trap:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@both_readers
@pytest.mark.parametrize("rspecifier", ["ark:x", "ark:cat x |", "scp:list"])
@pytest.mark.parametrize(
    "entry",
    [
        b"PKL" + pickle.dumps(Trap()),
        b"\0BPKL" + pickle.dumps(Trap()),
        b"\0BFV " + struct.pack("<bi", 4, 10) + bytes(28),
        b"\0BFM " + struct.pack("<bibi", 4, 2**31 - 1, 4, 60),
        b"\0BFM " + struct.pack("<bibi", 4, -(2**31), 4, 60),
        b"\0BDM " + struct.pack("<bibi", 4, 2**20, 4, 500),
        b"\0BCM " + struct.pack("<ffii", 0, 1, 2**20, 500),
        b"[ 1 2",
        b"[\n 1 2\n 3 ]",
    ],
    ids=["pickle", "marked pickle", "cut", "huge", "negative", "large", "compressed", "unclosed", "ragged"],
)
def test_bad_entries_are_refused_without_allocating(reader, rspecifier, entry):
    Path("x").write_bytes(b"k " + entry)
    Path("list").write_text("k x:2\n")
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="entry k"):
            dict(reader(rspecifier))
        assert tracemalloc.get_traced_memory()[1] < 1e7
    finally:
        tracemalloc.stop()
    assert not Path("unpickled").exists()


def test_endless_pipe_of_rubbish_is_refused():
    with pytest.raises(InputError, match="no matrix"):
        RandomTable("ark:yes |")


def test_origin_is_carried_checked_and_outlived(matrices):
    write("ark:x", matrices | {"v": np.ones(3)}, origin="PPMD at 8000 Hz")
    assert copy_feats(["--compress", "ark:x", "ark,scp:y.ark,y.scp"]) == 0
    assert_same(read_table("scp:y.scp", "PPMD at 8000 Hz"), matrices | {"v": np.ones(3)}, 0.03)
    assert os.path.getsize("y.ark") < os.path.getsize("x") / 2
    for rspecifier in "ark:y.ark", "scp:y.scp":
        assert table_origin(rspecifier) == "PPMD at 8000 Hz"
        for reader in read_table, RandomTable:
            with pytest.raises(InputError, match=r"PPMD at 8000 Hz.*MFCC"):
                dict(reader(rspecifier, "MFCC"))
    write("ark:other", {key: -array for key, array in RandomTable("ark:x").items()})
    shutil.copy("other", "x")
    assert table_origin("ark:x") is None


def test_threads_share_a_bounded_number_of_files():
    count = 3 * MAX_OPEN_FILES
    for index in range(count):
        write(f"ark:{index}", {"k": np.full(2000, index)})
    Path("list").write_text("".join(f"{index} {index}:2\n" for index in range(count)))
    before = len(os.listdir("/dev/fd"))
    table = RandomTable("scp:list")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda key: table[key].mean(), list(table) * 5)) == list(range(count)) * 5
    assert len(os.listdir("/dev/fd")) <= before + MAX_OPEN_FILES


@pytest.mark.parametrize("text", ["x.ark", "scp:x", "scp,ark:a,b", "ark,scp:a", "ark,scp:-,b", "ark,q:x", "ark:"])
def test_bad_write_specifiers(text):
    with pytest.raises(InputError, match="ark,scp:A"):
        parse_wspecifier(text)


@fuzzed
@given(st.lists(st.sampled_from(["ark", "scp", ",", ":", "|", "[", "]", "1", "²", ".ark", " ", "-", "p"])).map("".join))
def test_specifiers_parse_or_are_refused(text):
    assert text.startswith(parse_location(text).source)
    with suppress(InputError):
        assert parse_rspecifier(text).source in text
    with suppress(InputError):
        assert parse_wspecifier(text).archive in text


@fuzzed
@given(st.sampled_from(["plain", "compressed", "text"]), st.integers(0, 260), st.integers(0, 8), st.binary(max_size=8))
def test_both_readers_agree_on_damaged_archives(form, start, length, patch):
    arrays = {"m": np.arange(18.0).reshape(9, 2), "n": np.ones((1, 2)), "v": np.ones(2)}
    write("ark,t:x" if form == "text" else "ark:x", arrays, compress=form == "compressed")
    data = Path("x").read_bytes()
    Path("x").write_bytes(data[:start] + patch + data[start + length :])
    outcomes = []
    for reader in read_table, RandomTable:
        try:
            outcomes.append({key: array.tobytes() for key, array in dict(reader("ark:x")).items()})
        except InputError as error:
            outcomes.append(str(error))
    assert outcomes[0] == outcomes[1]


@needs_kaldi
@pytest.mark.parametrize(("flags", "compress"), [("", False), (",t", False), ("", True)])
def test_kaldi_reads_ours(matrices, flags, compress):
    write(f"ark,scp{flags}:x.ark,x.scp", matrices | {"empty": np.zeros((0, 5))}, compress=compress)
    for rspecifier in "ark:x.ark", "scp:x.scp":
        assert_same(read_table(f"ark:copy-feats {rspecifier} ark:- |"), dict(read_table(rspecifier)), 1e-5)


@needs_kaldi
@pytest.mark.parametrize("method", [1, 2, 3, 5])
def test_we_decompress_as_kaldi_does(matrices, method):
    write(f"ark:| copy-feats --compress --compression-method={method} ark:- ark,scp:x.ark,x.scp", matrices)
    Path("list").write_text(f"part {read_map('x.scp')['b']}[3:41,1:2]\n")
    assert_same(RandomTable("ark:x.ark"), matrices, 0.03)
    assert_same(read_table("scp:x.scp"), dict(read_table("ark:copy-feats scp:x.scp ark,t:- |")), 1e-5)
    assert_same(read_table("scp:list"), dict(read_table("ark:copy-feats scp:list ark:- |")), 1e-5)


@needs_kaldi
@pytest.mark.parametrize("form", ["ark", "ark,t"])
def test_vectors_pass_through_kaldi(form):
    vectors = {"vad": np.float32([0, 1, 1]), "double": np.array([0, 0.5])}
    write(f"{form}:x", vectors)
    subprocess.run(["copy-vector", "ark:x", f"{form}:y"], check=True)
    assert_same(read_table("ark:y"), vectors)
