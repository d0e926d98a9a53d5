"""Measure a gallery of many speakers: the bytes of its rows, and the time and peak memory of each command.

A few synthetic people are enrolled, and their rows are copied, with noise, under many names. With the ready model,
10,000 speakers need 300 MB in $TMPDIR.

Example:
  python tests/benchmarks/large_gallery.py --speakers=10000
"""

import argparse
import logging
import math
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, contextmanager
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import soundfile

from irosis_bin.api import Gallery
from irosis_bin.features import voices
from irosis_bin.system.gallery_enrolment import digest_of, remodel
from irosis_bin.system.gallery_store import DATABASE, Store
from irosis_bin.system.gallery_tables import recording_blobs

RATE, SECONDS, PEOPLE = voices.RATE, 5, 4
COMMANDS = (
    "list gallery",
    "identify gallery 0.wav",
    "verify gallery real0 0.wav",
    "diarize --gallery gallery talk.wav",
    "listen gallery",
    f"enroll gallery new {PEOPLE}.wav",
    "rename gallery new newer",
    "remove gallery newer",
)


def speech(person):
    rng = np.random.default_rng(person)
    samples = voices.speak(voices.draw_session(voices.draw_voice(rng), rng), SECONDS, rng)
    return 0.05 * samples / samples.std()


def add_copies(folder, count):
    """Add speakers whose one recording is a noisy copy of an enrolled one. Return the bytes that each row took."""
    model, rng, names = Gallery(folder).model, np.random.default_rng(0), [f"copy {n}" for n in range(count)]
    with Store(folder).writing(model) as tables:

        def size():
            return math.prod(tables.database.execute(f"PRAGMA page_{x}").fetchone()[0] for x in ("count", "size"))

        real = [x for name in tables.counts() for x in tables.recordings(name, model.extractor.output_shape).values()]
        sizes = [size()]
        for number, name in enumerate(names):
            own, others = real[number % len(real)]
            noisy = own * rng.uniform(0.5, 1.5, own.shape[-1])
            source = f"/srv/recordings/enrolment/{name}/first session/1.wav"
            tables.add_recording(name, digest_of(noisy), source, recording_blobs(noisy, others))
        sizes.append(size())
        remodel(tables, model, names)
        sizes.append(size())
    return np.diff(sizes) / count


def prepare(model, speakers):
    logging.disable(logging.WARNING)
    people, gallery = [speech(person) for person in range(PEOPLE + 1)], Gallery("gallery", model)
    for person, samples in enumerate(people):
        soundfile.write(f"{person}.wav", samples, RATE)
    soundfile.write("talk.wav", np.concatenate([np.pad(each, (0, RATE)) for each in people]), RATE)
    for person in range(PEOPLE):
        gallery.enroll(f"real{person}", f"{person}.wav")
    return add_copies(Path("gallery"), speakers - PEOPLE)


def run(command):
    start, program = time.perf_counter(), Path(sys.executable).with_name("irosis")
    with open("talk.wav", "rb") as audio, open("messages", "w") as messages:
        job = subprocess.Popen([program, *command.split()], stdin=audio, stdout=subprocess.DEVNULL, stderr=messages)
        _, job.returncode, used = os.wait4(job.pid, 0)
    if job.returncode:
        sys.exit(f"irosis {command} failed: {Path('messages').read_text()}")
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(
        f"| irosis {command} | {time.perf_counter() - start:.2f} | {used.ru_utime + used.ru_stime:.2f} | {peak:.0f} |"
    )


@contextmanager
def timed(what):
    start, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"| Open gallery: {what} | {time.perf_counter() - start:.2f} | {time.process_time() - cpu:.2f} | |")


def keep_open():
    logging.disable(logging.WARNING)
    gallery = Gallery("gallery")
    gallery.identify("0.wav")
    with timed("identify"):
        gallery.identify("1.wav")
    with timed("enroll"):
        gallery.enroll("new", f"{PEOPLE}.wav")
    Gallery("gallery").remove("new")
    with timed("identify after a change"):
        gallery.identify("1.wav")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", type=os.path.abspath, help="a model folder; by default the ready one")
    parser.add_argument("--speakers", type=int, default=10_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        # A command's peak memory starts from its parent's, so this process must stay small.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            recording, speaker = pool.submit(prepare, args.model, args.speakers).result()
        print(f"{args.speakers} speakers take {Path('gallery', DATABASE).stat().st_size / 1e6:.0f} MB: ", end="")
        print(f"{recording:.0f} bytes for each recording and {speaker:.0f} for each speaker.")
        print(f"talk.wav has {PEOPLE + 1} people in turn, and is what listen hears. Each speaks for {SECONDS} s.\n")
        print("| Work | Seconds | CPU seconds | Peak MB |\n| --- | --- | --- | --- |")
        for command in COMMANDS:
            run(command)
        keep_open()


if __name__ == "__main__":
    main()
