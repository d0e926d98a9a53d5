import json

from recipes.miniatures import SMALL, columns, run_local, run_recipe, speech, write_audio, write_lines

TRIALS = [
    f"{int(a == b)} id{a}/video0/00001.wav id{b}/video{video}/00001.wav"
    for a in range(100, 103)
    for b, video in ((a, 1), (a, 2), (100 + (a + 1) % 3, 1))
]


def write_corpus(folder):
    for part, people, videos in (("dev", range(8), 2), ("test", range(100, 103), 4)):
        for person in people:
            for video in range(videos):
                write_audio(folder / f"vox/{part}/wav/id{person}/video{video}/00001.wav", speech(person, video))


def test_only_listed_trials_are_scored_and_their_speakers_are_not_trained_on(tmp_path):
    write_corpus(tmp_path)
    write_lines(tmp_path / "list", TRIALS)
    done = run_recipe(
        "voxceleb", tmp_path, *SMALL, "--corpus", "vox", "--list", "list", "--exp", "exp", "--system", "gmm"
    )
    results = tmp_path / "exp/results/test"
    listed = [[path.removesuffix(".wav") for path in line.split()[1:]] for line in TRIALS]
    assert sorted(line[:2] for line in columns(results / "scores")) == sorted(listed)
    metrics = json.loads((results / "metrics.json").read_text())
    assert (metrics["target_trials"], metrics["nontarget_trials"]) == (6, 3)
    assert {line[0] for line in columns(tmp_path / "exp/data/train/spk2utt")} == {f"id{n}" for n in range(8)}
    assert "Published" in done.stdout


def test_faulty_lines_are_named(tmp_path):
    write_corpus(tmp_path)
    for line in ("1 id100/video0/00001.wav id100/gone/00001.wav", "2" + TRIALS[1][1:], "0" + TRIALS[0][1:]):
        write_lines(tmp_path / "list", [TRIALS[0], line])
        assert "list:2" in run_local("prepare_voxceleb", tmp_path, "vox", "list", "out", status=255).stderr
