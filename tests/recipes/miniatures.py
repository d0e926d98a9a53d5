"""Tiny corpora of synthetic voices, and running a recipe on them as a user would."""

import csv
import os
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from irosis_bin.features.voices import RATE, draw_session, draw_voice, speak
from irosis_bin.runner.recipes import new_recipe, programs_folder, shell_root

SMALL = "--gaussians", "8", "--sample-rate", "8000"


@cache
def speech(person, session, take=0, seconds=2.0):
    voice, room, words = (np.random.default_rng([1, person, session, take][:depth]) for depth in (2, 3, 4))
    return speak(draw_session(draw_voice(voice), room), seconds, words)


def write_audio(path, samples, **settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, RATE, **settings)


def write_tree(folder, people, sessions):
    for person in people:
        for session in sessions:
            write_audio(folder / f"p{person}" / f"s{session}" / "1.wav", speech(person, session))
    return folder


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def write_nist(folder, year):
    """Two-channel mu-law calls. Models 100 to 103 are m, f, m, f. Returns the recipe's options, the key last."""
    genders = dict(zip(range(100, 104), "mfmf", strict=True))
    models, index, key = [], [], ["model,segment,side,type,c1,c2,c3,c4,c5,c6,c7,c8"] * (year == 2008)
    for person in (100, 102):
        for name, session in ((f"e{person}", 0), (f"t{person}", 1), (f"u{person}", 2)):
            call = np.stack([speech(person, session), speech(person + 1, session)], axis=1)
            write_audio(folder / "data/phonecall" / f"{name}.sph", call, format="NIST", subtype="ULAW")
    for model, gender in genders.items():
        side, prefix = "AB"[model % 2], "phonecall/" * (year == 2010)
        models.append(f"{model} {f'{gender} ' * (year == 2010)}{prefix}e{model - model % 2}.sph:{side}")
        for name in ("t100", "t102", "u100", "u102"):
            index.append(f"{model} {gender} {prefix}{name}.sph:{side}")
            label = "target" if int(name[1:]) == model - model % 2 else "nontarget"
            flags = ["Y"] + ["N"] * (7 if year == 2008 else 9)
            flags[5] = "N" if name == "u102" else "Y"  # Condition 6 of 2008, and 5 of 2010.
            key.append(",".join([str(model), name, side.lower(), label, *flags]))
    files = {"--models": ("models.trn", models), "--index": ("trials.ndx", index), "--key": ("key.csv", key)}
    options = ["--corpus", folder / "data"]
    for option, (name, lines) in files.items():
        options += [option, write_lines(folder / name, lines)]
    return options


def run(command, cwd, status=0, **environment):
    path = os.pathsep.join([str(programs_folder()), environment.pop("PATH", os.environ["PATH"])])
    environment = os.environ | {"PATH": path, "OMP_NUM_THREADS": "1", "no_proxy": "127.0.0.1"} | environment
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stderr[-3000:]
    return done


def run_recipe(name, cwd, *words, status=0):
    """From a copy made by new-recipe, under a name that needs quoting."""
    script = cwd / f"my '{name}' $x" / "run.sh"
    if not script.exists():
        new_recipe(name, script.parent)
    return run([script, "--nj", "1", *words], cwd, status)


def run_local(name, cwd, *words, **settings):
    return run(["irosis-run-script", "--", shell_root() / "local" / f"{name}.py", *words], cwd, **settings)


def read_csv(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def columns(path):
    return [line.split() for line in Path(path).read_text().splitlines()]
