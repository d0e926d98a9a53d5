import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from irosis_bin.cli import (
    choose_sample_rate,
    combine_data,
    find_overlap,
    fix_data,
    prepare_data,
    split_data,
    subset_data,
    validate_data,
)
from irosis_bin.io.datadir_checks import find_faults
from irosis_bin.io.ids import display_name
from irosis_bin.io.lists import read_labels, read_map
from irosis_bin.io.recordings import Recordings
from irosis_bin.io.tables import TableWriter
from irosis_bin.scoring.decisions import UNKNOWN

UTILS = Path(__file__).parents[2] / "utils"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(*paths, rate=8000, samples=2000):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, np.random.default_rng(list(bytes(path))).uniform(-1, 1, samples), rate, format="WAV")


def write_lists(directory, wav="", **lists):
    Path(directory).mkdir(exist_ok=True)
    for name, text in {"wav.scp": wav, **lists}.items():
        Path(directory, name).write_text(text.replace(";", "\n"))


def ids(directory):
    return Path(directory, "utterances").read_text().split()


def snapshot(directory):
    return {path: path.stat().st_mtime_ns for path in [Path(directory), *Path(directory).rglob("*")]}


@pytest.fixture
def people():
    record(*(f"tree/{speaker}/{number}.wav" for speaker in "abcd" for number in range(3)))
    assert prepare_data.main(["tree", "people"]) == 0
    Path("people/spk2gender").write_text("a f\nb m\nc f\nd m\n")


def test_tree_with_awkward_names():
    odd = 'Zoë "O\'Neil" $x; <b>|'
    record(f"in put/{odd}/day 1/a.WAV", f"in put/{odd}/day 1/deep/b.wav", "in put/1/day 1/a.wav")
    record("in put/1/x.wav", "in put/1/x.flac", "in put/1/._x.wav", "in put/.trash/y.wav")
    Path("in put/1/x.txt").touch()
    Path("in put/1/loop").symlink_to("..")
    before = snapshot("in put")
    assert prepare_data.main(["--labelled", "in put", "out"]) == 0
    speakers, sessions = read_labels("out/utt2spk"), read_labels("out/utt2sess")
    names = ["1/day 1/a", "1/x.flac", "1/x.wav", f"{odd}/day 1/a", f"{odd}/day 1/deep/b"]
    assert list(map(display_name, ids("out"))) == names
    assert list(map(display_name, speakers.values())) == ["1"] * 3 + [odd] * 2
    assert list(map(display_name, sessions.values())) == ["1/day 1", *names[1:3], *[f"{odd}/day 1"] * 2]
    assert [len(samples) for _, samples in Recordings.listed("scp:out/wav.scp").read(8000)] == [2000] * 5
    assert not find_faults("out") and snapshot("in put") == before


def test_rerun_touches_nothing_and_stale_lists_go(people):
    assert prepare_data.main(["tree", "people"]) == 0
    before = snapshot("people")
    script = "from irosis_bin.cli import prepare_data as p, split_data as s; import sys\n"
    script += "sys.exit(p.main(['tree', 'people']) or s.main(['people', '2', 'parts']) or 'numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert snapshot("people") == before
    assert prepare_data.main(["tree/a", "people"]) == 0
    assert sorted(os.listdir("people")) == ["utterances", "wav.scp"]


@pytest.mark.parametrize(
    ("files", "out", "message"),
    [
        (["x.wav"], "out", "does not say who speaks"),
        (["x.wav", "a/y.wav"], "out", "x.wav lies beside"),
        ([f"{UNKNOWN}/x.wav"], "out", "kept for strangers"),
        (["a/x.wav", "Bob/notes.txt"], "out", "no audio for: Bob"),
        (["a/notes.txt"], "out", "nor audio"),
        (["a/x\ny.wav"], "out", "line break"),
        (["a/x.wav"], "tree/out", "never written to"),
    ],
)
def test_refused_trees(files, out, message, capsys):
    record(*(f"tree/{name}" for name in files))
    assert prepare_data.main(["--labelled", "tree", out]) == 255
    assert message in capsys.readouterr().err and not Path(out).exists()


@pytest.mark.parametrize(
    ("files", "speakers"),
    [
        (["2024-03-01/x.wav", "2024-03-02/y.wav"], None),
        (["inbox/x.wav", "unknown/y.wav", "Ann Lee.wav"], None),
        (["Ann Lee/x.wav", "Zed/y.wav"], ["Ann%20Lee", "Zed"]),
    ],
)
def test_a_tree_of_tests_has_labels_only_if_a_folder_names_somebody_enrolled(files, speakers):
    record("people/Ann Lee/a.wav", *(f"tree/{name}" for name in files))
    assert prepare_data.main(["people", "enroll"]) == 0
    assert prepare_data.main(["--enrolled=enroll/utt2spk", "tree", "out"]) == 0
    assert len(read_map("out/wav.scp")) == len(files)
    assert (list(read_labels("out/utt2spk").values()) if Path("out/utt2spk").exists() else None) == speakers


def test_kaldi_directory_keeps_ids_and_gains_sessions_and_absolute_paths():
    record("here.wav", "in/beside.wav", samples=20001)
    segments = "1_4 r 0 1;13_1 r 1 2;1_2\tr 2 -1;1_5 q 0 1"
    write_lists("in", "r here.wav;q beside.wav", segments=segments, utt2spk="1_2 1;1_4 1;1_5 1;13_1 13")
    assert prepare_data.main(["in", "out"]) == 0
    assert read_map("out/wav.scp") == {"q": os.path.abspath("in/beside.wav"), "r": os.path.abspath("here.wav")}
    assert read_labels("out/utt2sess") == {"13_1": "13/r", "1_2": "1/r", "1_4": "1/r", "1_5": "1/q"}
    assert read_map("out/segments")["1_2"] == "r 2 2.501"
    assert Path("out/spk2utt").read_text() == "1 1_2 1_4 1_5\n13 13_1\n"


def test_validation_lists_every_fault_and_repair_keeps_the_rest(capsys):
    record("x.wav")
    wav, speakers = "b x.wav;a x.wav;a y.wav;c gone.wav;d x.wav;f x.wav", "a s;b s;c s;e s;f unknown"
    write_lists("in", wav, utt2spk=speakers, spk2gender="s Female;t x")
    assert prepare_data.main(["in", "out"]) == 255
    capsys.readouterr()
    assert validate_data.main(["in"]) == 255
    report = capsys.readouterr().err
    for fault in "wav.scp:3: id a", "wav.scp:4: recording c", "wav.scp:5: utterance d", "utt2spk:4: utterance e":
        assert fault in report
    assert all(fault in report for fault in ("utt2spk:5: id f", "spk2gender:2", "out of order", "spk2utt is missing"))
    assert fix_data.main(["in"]) == 0
    assert "kept 2 of 6 utterances" in capsys.readouterr().err
    assert Path("in/wav.scp").read_text() == "a x.wav\nb x.wav\n" and not find_faults("in")
    write_lists("in", "a x.wav")
    assert fix_data.main(["in"]) == 0
    assert Path("in/.backup/utt2spk").read_text() == speakers.replace(";", "\n")
    os.remove("x.wav")
    assert fix_data.main(["in"]) == 255 and ids("in") == ["a"]


def test_split_is_contiguous_balanced_and_capped(people, capsys):
    assert split_data.main(["people", 99, "parts"]) == 0
    assert capsys.readouterr().out == "12\n"
    record("tree/a/0.wav", samples=12000)
    assert split_data.main(["people", 3, "parts"]) == 0
    parts = [ids(f"parts/{name}") for name in sorted(os.listdir("parts"))]
    assert [key for part in parts for key in part] == ids("people")
    assert [len(part) for part in parts] in ([1, 5, 6], [1, 6, 5])
    assert not find_faults("parts/2")


def test_split_keeps_a_recording_together():
    write_lists("in", "q cat q |;r cat r |", segments="a r 0 1;b q 0 1;c r 1 2")
    assert split_data.main(["in", 3, "parts"]) == 0
    assert [ids(f"parts/{name}") for name in sorted(os.listdir("parts"))] == [["b"], ["a", "c"]]


def test_subsets(people):
    def subset(*options):
        assert subset_data.main([*options, "people", "out"]) == 0
        assert not find_faults("out")
        return ids("out")

    Path("list").write_text("d/1 x\nb/0\n")
    assert subset("--utt-list=list") == ["b/0", "d/1"]
    assert subset_data.main(["--spk-list=list", "people", "out"]) == 1
    Path("list").write_text("c\nabsent\n")
    assert subset("--spk-list=list") == ["c/0", "c/1", "c/2"]
    assert [key[0] for key in subset("--gender=m", "--per-speaker=2")] == list("bbdd")
    assert len(subset("--speakers=3")) == 9
    assert subset("--utterances=5") == subset("--utterances=5") != subset("--utterances=5", "--seed=1")
    assert subset_data.main(["--speakers=1", "people", "people/"]) == 255


@pytest.mark.parametrize(
    ("words", "expected"),
    [  # What Kaldi's script chooses.
        ("people 5", "a/2 b/2 c/2 d/0 d/2"),
        ("--first people 2", "a/0 a/1"),
        ("--last people 2", "d/1 d/2"),
        ("--per-spk people 2", "a/0 a/1 b/0 b/1 c/0 c/1 d/0 d/1"),
        ("--shortest people 2", "a/0 c/1"),
    ],
)
def test_kaldi_s_subsets(people, words, expected, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    record("tree/c/1.wav", samples=900)
    subprocess.run([UTILS / "subset_data_dir.sh", *words.split(), "out"], check=True)
    assert ids("out") == expected.split()


def test_subsets_of_whole_speakers_and_by_frames(people):
    assert subset_data.main(["--pick=speakers", "--utterances=4", "people", "out"]) == 0
    assert len(ids("out")) == 6 and len(read_map("out/spk2utt")) == 2
    with TableWriter("ark,scp:feats.ark,people/feats.scp") as writer:
        for key in ids("people"):
            writer.write(key, np.ones((3 if key == "b/2" else 4, 2)))
    assert subset_data.main(["--pick=shortest", "--utterances=1", "people", "out"]) == 0
    assert ids("out") == ["b/2"]


def test_a_tree_is_written_in_kaldi_s_order_of_speakers(capsys):
    names = ["Ann", "Ann Lee", "Ann Lee.2", "Ann-Marie", "Anna", "Bo"]
    record(*(f"tree/{name}/x.wav" for name in names))
    assert prepare_data.main(["--for-kaldi=false", "tree", "out"]) == 0 and "Ann/x" in ids("out")
    assert validate_data.main(["out"]) == 255 and "Kaldi wants both in order" in capsys.readouterr().err
    assert validate_data.main(["--for-kaldi=false", "out"]) == 0
    assert prepare_data.main(["tree", "out"]) == 0 and not find_faults("out")
    assert list(map(display_name, read_labels("out/utt2spk").values())) == names
    assert ids("out") == ["Ann!/x", "Ann%20Lee!/x", "Ann%20Lee.2/x", "Ann-Marie/x", "Anna/x", "Bo/x"]


@pytest.mark.parametrize(
    ("name", "text", "fault", "is_repaired"),
    [
        ("utt2uniq", "a a;b a;gone a;", "gone is not in", True),
        ("utt2warp", "b 1;a 1;", "out of order", True),
        ("spk2warp", "s 1;t 1;", "t is not in", True),
        ("spk2warp", "s 2;", "between 0.5 and 1.5", False),
        ("utt2dur", "a 0;b 1;", "no length", True),
        ("utt2num_frames", "a 1.5;b 1;", "no length", True),
        ("spk2gender", "s Female;", "wants m or f", True),
        ("spk2utt", "s b a;", "order that Kaldi wants", True),
        ("utt2spk", "a s;b\ts;", "order that Kaldi wants", True),
        *[("utt2spk", text, "no final newline", True) for text in ("a s;b s", "a s;;b s;", "a s\r;b s\r;")],
        ("segments", "a a 0 -1;b b 0 0.1;", "end of -1", True),
        ("segments", "a a 0 0.1 0;b b 0 0.1 0;", "refuses a channel", False),
        ("reco2file_and_channel", "a x A;b x 2;", "A or B", False),
    ],
)
def test_what_kaldi_refuses_is_a_fault(name, text, fault, is_repaired, capsys):
    record("in/x.wav")
    write_lists("in", "a x.wav;b x.wav;", **{"utt2spk": "a s;b s;", "spk2utt": "s a b;", name: text})
    assert fault in "".join(find_faults("in"))
    assert fix_data.main(["in"]) == 0
    assert not find_faults("in") if is_repaired else fault in capsys.readouterr().err


def test_a_directory_may_list_entries_of_an_archive():
    record("x.wav")
    write_lists("in", "a w.ark:2", utt2spk="a s")
    Path("in/w.ark").write_bytes(b"a " + Path("x.wav").read_bytes())
    assert prepare_data.main(["in", "out"]) == 0 and not find_faults("out")
    assert [len(samples) for _, samples in Recordings.listed("scp:out/wav.scp").read(8000)] == [2000]
    assert find_overlap.main(["in", "out", "pairs"]) == 0


def test_combine_fills_in_segments_and_refuses_conflicts(people, capsys):
    write_lists("cut", "r cat r |", segments="e1 r 0 1", utt2spk="e1 e")
    assert combine_data.main(["all", "people", "cut"]) == 0
    assert ids("all") == [*ids("people"), "e1"] and not find_faults("all")
    assert read_map("all/segments")["a/0"] == "a/0 0 0.25" and read_map("all/utt2sess")["e1"] == "r"
    write_lists("clash", "a/0 cat r |", utt2spk="a/0 a")
    assert combine_data.main(["all", "people", "clash"]) == 255
    assert "id a/0 differs between people/wav.scp and clash/wav.scp" in capsys.readouterr().err


def test_sample_rate_follows_the_narrowest_recording(capsys):
    record("wide.wav", rate=44100)
    record("narrow.wav", rate=11025)
    Path("empty.wav").touch()
    for last, rate in ("empty.wav", 16000), ("narrow.wav", 8000), ("cat narrow.wav |", 8000):
        write_lists("in", f"a wide.wav;b {last}")
        assert choose_sample_rate.main(["in"]) == 0
        assert capsys.readouterr().out == f"{rate}\n"


def test_overlap_by_name_path_and_content(people, capsys):
    record("new.wav")
    Path("copy.wav").write_bytes(Path("tree/c/1.wav").read_bytes())
    wav = "a/0 new.wav;path tree/b/0.wav;copy copy.wav;d/0 new.wav"
    write_lists("other", wav, utt2spk="a/0 a;path x;copy y;d/0 z")
    assert find_overlap.main(["people", "other", "pairs"]) == 0
    assert Path("pairs").read_text() == "a a\nb x\nc y\n"
    os.remove("other/utt2spk")
    assert find_overlap.main(["people", "other", "pairs"]) == 0
    assert Path("pairs").read_text() == "" and "0 speakers and 2 utterances" in capsys.readouterr().err


def test_other_turns_of_a_shared_recording_are_other_people():
    write_lists("one", "r cat r |", segments="a r 0 5 0;b r 5 9 0;c r 0 9 1", utt2spk="a A;b B;c C")
    write_lists("two", "r cat r |", segments="x r 5 -1 0", utt2spk="x X")
    assert find_overlap.main(["one", "two", "pairs"]) == 0
    assert Path("pairs").read_text() == "B X\n"


def test_wrappers_take_kaldi_s_argument_order(people, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for script, *words in [
        ("make_data_dir.sh", "tree", "my data"),
        ("subset_data_dir.sh", "--per-spk", "my data", "2", "eight"),
        ("subset_data_dir.sh", "eight", "3", "three"),
        ("combine_data.sh", "all", "eight", "three"),
        ("fix_data_dir.sh", "all"),
        ("split_data.sh", "all", "2"),
        ("validate_data_dir.sh", "--no-feats", "--no-text", "all/split2/2"),
    ]:
        subprocess.run([UTILS / script, *words], check=True)
    assert [len(ids(name)) for name in ("three", "all", "all/split2/2")] == [3, 8, 4]
