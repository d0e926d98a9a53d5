"""Kaldi's contract, on this machine and on a real one-node Slurm cluster."""

import filecmp
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from recipes.miniatures import run_recipe, write_lines

CLUSTER = Path(__file__).parents[1] / "slurm_cluster.sh"

# Submits as Kaldi's slurm.pl does: it has only PATH exported, and does not cancel its jobs when it is stopped.
FORGETFUL_LAUNCHER = r"""#!/usr/bin/env bash
range=${1#JOB=} log=$2
shift 2
line="$* >$log 2>&1"
sbatch --wait --export=PATH --output=/dev/null --array="${range/:/-}" --wrap "${line//JOB/\$SLURM_ARRAY_TASK_ID}"
"""


@pytest.fixture(scope="module")
def cluster():
    path = os.environ["PATH"] + ":/usr/sbin"
    if not all(shutil.which(program, path=path) for program in ("slurmctld", "slurmd", "munged", "sbatch")):
        pytest.skip("Slurm and munge are not installed")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        started = subprocess.run([CLUSTER, "start", folder], capture_output=True, text=True)
        if started.returncode:
            pytest.skip(f"Slurm cannot be started here: {started.stderr}")
        yield f"{folder}/slurm.conf"
        subprocess.run([CLUSTER, "stop", folder], check=True)


@pytest.fixture
def slurm(toy, cluster):
    toy.env["SLURM_CONF"] = cluster
    return toy


@pytest.fixture(params=["run.sh", "slurm.sh"])
def launch(request, toy):
    if request.param == "slurm.sh":
        request.getfixturevalue("slurm")
    return lambda *words: toy.bash(toy.root / "utils" / request.param, *words)


def queue(toy):
    return toy.bash("-c", "squeue --noheader", check=True).stdout


def test_each_job_has_a_log_with_header_and_footer(launch, toy):
    result = launch(
        "--mem", "100M", "N=2:3", "my 5%j/a.N.log", "printf", "'[%s]\\n'", "job N", 'a "b"', "|", "tr", "a", "A"
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert sorted(os.listdir(toy.cwd / "my 5%j")) == ["a.2.log", "a.3.log"]
    lines = toy.read("my 5%j/a.3.log").splitlines()
    assert lines[0].startswith("# printf") and lines[1].startswith("# Started at")
    assert lines[3:5] == ["[job 3]", '[A "b"]']
    assert lines[5].startswith("# Accounting: time=") and lines[6].startswith("# Ended (code 0)")


def test_a_failure_left_of_a_pipe_counts_and_the_other_jobs_still_run(launch, toy):
    result = launch("JOB=1:3", "log/a.JOB.log", "test", "JOB", "=", "3", "|", "cat")
    assert result.returncode == 1
    assert "2 / 3 failed, log is in log/a.*.log" in result.stderr
    assert "# Ended (code 1)" in toy.read("log/a.1.log")
    assert "# Ended (code 0)" in toy.read("log/a.3.log")


def test_max_jobs_run_keeps_jobs_apart(launch):
    alone = ["mkdir", "busy", "&&", "sleep", "0.2", "&&", "rmdir", "busy"]
    assert launch("JOB=1:2", "--max-jobs-run", "1", "log/JOB", *alone).returncode == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("JOB=1:2 a.log true", "cannot share the log"),
        ("JOB=0:2 JOB.log true", "bad job range"),
        ("JOB=3:2 JOB.log true", "bad job range"),
        ("--num-threads x a.log true", "--num-threads must be a whole number"),
        ("a.log", "expected [options]"),
    ],
)
def test_bad_requests(toy, words, message):
    result = toy.bash(toy.root / "utils/run.sh", *words.split())
    assert result.returncode != 0
    assert message in result.stderr


def test_resources_reach_the_scheduler(slurm):
    report = ["echo", "got", "$SLURM_MEM_PER_NODE", "$SLURM_CPUS_PER_TASK", "$OMP_NUM_THREADS"]
    slurm.bash(slurm.root / "utils/slurm.sh", "--mem", "1G", "--num-threads", "3", "a.log", *report)
    assert "\ngot 1024 3 3\n" in slurm.read("a.log")


def test_a_task_asks_for_no_more_cores_than_a_node_has_and_for_no_gpu(slurm):
    report = ["echo", "got", "$SLURM_CPUS_PER_TASK", "$OMP_NUM_THREADS"]
    done = slurm.bash(slurm.root / "utils/slurm.sh", "--num-threads", "64", "--gpu", "0", "a.log", *report)
    assert done.returncode == 0 and "\ngot 4 4\n" in slurm.read("a.log")
    done = slurm.bash(slurm.root / "utils/slurm.sh", "--gpu", "1", "a.log", "true")
    assert done.returncode == 1 and "gres" in done.stderr  # The test cluster has no GPU.


def test_job_numbers_beyond_the_largest_array(slurm):
    done = slurm.bash(slurm.root / "utils/slurm.sh", "JOB=999:1002", "log/JOB", "test", "JOB", "!=", "1001")
    assert "1 / 4 failed, log is in log/1001" in done.stderr
    assert all("# Ended (code 0)" in slurm.read(f"log/{job}") for job in (999, 1000, 1002))


def test_the_reason_for_a_long_wait_is_shown_while_it_lasts(slurm):
    sooner = "from irosis_bin.runner import slurm", "slurm.QUEUE_POLL_SECONDS = 0.5"
    slurm.env["PYTHONPATH"] = str(write_lines(slurm.cwd / "site/sitecustomize.py", sooner).parent)
    with open(slurm.cwd / "said", "w") as said:
        words = ["bash", slurm.recipe, "--nj", "1", "--cmd", "slurm.sh --hold"]
        slurm.started.append(recipe := subprocess.Popen(words, cwd=slurm.cwd, env=slurm.env, stderr=said))
    slurm.wait_for(lambda: "JobHeld" in slurm.read("said"))
    assert recipe.poll() is None


# Returns at once, as if the job had ended on a node whose files take a second to show here.
LATE_LAUNCHERS = {
    "sbatch": 'shift $(($# - 2))\n(sleep 1 && SLURM_ARRAY_TASK_ID=1 bash "$@") &>/dev/null &',
    "late.pl": '(sleep 1 && run.sh "$@") &>/dev/null &',
}


@pytest.mark.parametrize(("name", "cmd"), [("sbatch", "slurm.sh"), ("late.pl", "late.pl")])
def test_status_files_that_show_late_are_waited_for(toy, name, cmd):
    for program, text in {name: LATE_LAUNCHERS[name], "squeue": "", "scancel": ""}.items():
        write_lines(toy.cwd / "bin" / program, ["#!/usr/bin/env bash", text]).chmod(0o755)
    toy.env["PATH"] = f"{toy.cwd}/bin:{toy.env['PATH']}"
    done = toy.run("--cmd", cmd, "--stop-stage", "1")
    assert done.returncode == 0, done.stderr
    assert toy.read("exp/one/list") == "1a\n2a\n3a\n"


def test_a_refused_submission_says_why(slurm):
    result = slurm.run("--cmd", "slurm.sh --partition nowhere")
    assert result.returncode != 0
    assert "invalid partition" in result.stderr.lower()


def test_a_cancelled_task_fails_the_stage_and_only_it_is_repeated(slurm):
    options = ["--cmd", "slurm.sh", "--nj", "2", "--stop-stage", "1", "--exp", "JOB's exp"]
    recipe, _ = slurm.start(*options, hanging=2, stderr=subprocess.PIPE, text=True)
    slurm.wait_for((slurm.cwd / "JOB's exp/one/.suffix.begun/suffix.1").exists)
    slurm.bash("-c", "scancel --partition=test", check=True)
    said = recipe.communicate()[1]
    assert recipe.returncode != 0
    assert "cancelled" in said.lower() and "suffix.2.log" in said
    slurm.calls()
    assert slurm.run(*options).returncode == 0
    assert (slurm.calls(), slurm.read("JOB's exp/one/list")) == ([2], "1a\n2a\n3a\n")


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.killpg, signal.SIGKILL)]
)
def test_a_stopped_run_leaves_nothing_in_the_queue(slurm, send, number):
    recipe, job = slurm.start("--cmd", "slurm.sh --max-jobs-run 1", "--nj", "3")
    send(recipe.pid, number)
    recipe.wait()
    if number == signal.SIGKILL:  # The rerun gets the lock only once the queue is clear.
        assert slurm.run("--stop-stage", "0").returncode == 0
    assert queue(slurm) == ""
    assert slurm.has_ended(job)


def test_jobs_of_a_launcher_that_does_not_cancel_them_end_by_themselves(slurm):
    (slurm.cwd / "forgetful").write_text(FORGETFUL_LAUNCHER)
    (slurm.cwd / "forgetful").chmod(0o755)
    recipe, job = slurm.start("--cmd", "./forgetful", "--nj", "1")
    recipe.terminate()
    slurm.wait_for(lambda: queue(slurm) == "")
    assert slurm.has_ended(job)


def test_the_demo_through_slurm_gives_the_local_scores(cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", cluster)
    few = "--voices-opts", "--background=12 --enrolled=3 --strangers=2 --recordings=1 --seconds=3"
    for name in "run", "slurm":
        run_recipe("demo", tmp_path, *few, "--nj", "2", "--cmd", f"{name}.sh", "--exp", name)
    for name in "scores", "decisions":
        assert filecmp.cmp(tmp_path / "run/results/test" / name, tmp_path / "slurm/results/test" / name, shallow=False)


def test_jobs_find_the_recipes_code_and_cache_though_a_launcher_clears_the_environment(toy):
    (toy.cwd / "bare").write_text('#!/usr/bin/env bash\nexec env -i PATH="$PATH" run.sh "$@"\n')
    (toy.cwd / "bare").chmod(0o755)
    (toy.root / "work.sh").write_text('echo "$PYTHONPATH $NUMBA_CACHE_DIR" >"$4"')
    toy.env |= {"PYTHONPATH": "my $code", "NUMBA_CACHE_DIR": "cache"}
    assert toy.run("--cmd", "./bare", "--stop-stage", "1").returncode == 0
    assert toy.read("exp/one/list") == "my $code cache\n"
