"""The work on a gallery follows the size of the change. Rows and SQLite's steps are counted, never seconds."""

import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from benchmarks.large_gallery import add_copies

from irosis_bin.api import Gallery, Model
from irosis_bin.system import gallery_enrolment
from irosis_bin.system.answers import Recording
from irosis_bin.system.gallery_sources import LabelledAudio
from irosis_bin.system.gallery_store import DATABASE, Store
from irosis_bin.system.one_voice import Option
from irosis_bin.system.scorer import CROSS_SPEAKERS

FIXTURES = Path(__file__).parents[1] / "fixtures/version1"
ADA, BO, TEST = (FIXTURES / f"audio/{name}.flac" for name in ("Ada", "Bo", "test"))
MODEL, COPIES = FIXTURES / "models/default", 200


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    Gallery(folder, MODEL).enroll("Ada", ADA)
    add_copies(folder, COPIES)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "gallery")


class Work:
    """The names whose arrays were fetched from each table, and the steps of SQLite's virtual machine."""

    def __init__(self):
        self.clear()

    def clear(self):
        self.speakers, self.recordings, self.steps = Counter(), Counter(), 0

    def step(self):
        self.steps += 1

    def watch(self, database):
        make_row = database.row_factory

        def counted(cursor, values):
            row = make_row(cursor, values)
            for names, column in (self.speakers, "z_scores"), (self.recordings, "array"):
                names.update([row["name"]] if column in dict(row) else [])
            return row

        database.row_factory = counted
        database.set_progress_handler(self.step, 1)
        return database


@pytest.fixture
def work(monkeypatch):
    work, connect = Work(), Store._connect
    monkeypatch.setattr(Store, "_connect", lambda *words: work.watch(connect(*words)))
    return work


CHANGES = {
    "enrol": (lambda gallery: gallery.enroll("Bo", BO), {"Bo"}),
    "add a recording": (lambda gallery: gallery.enroll("Ada", BO), {"Ada"}),
    "rename": (lambda gallery: gallery.rename("Ada", "zed"), {"zed"}),
    "merge": (lambda gallery: gallery.rename("copy 7", "Ada", merge=True), {"Ada"}),
    "remove": (lambda gallery: gallery.remove("Ada"), set()),
}


@pytest.mark.parametrize("by_itself", [True, False])
@pytest.mark.parametrize("change", CHANGES)
def test_an_open_gallery_reads_only_who_changed_and_answers_as_a_fresh_one(folder, work, change, by_itself):
    (make, changed), gallery = CHANGES[change], Gallery(folder)
    first = gallery.snapshot()
    assert (work.speakers.total(), work.recordings.total()) == (COPIES + 1, CROSS_SPEAKERS)
    models = first.speakers.models.copy()
    if not by_itself:
        make(Gallery(folder))
    work.clear()
    if by_itself:
        make(gallery)
    answer = gallery.identify(TEST, top=2 * COPIES)
    assert work.speakers == Counter(changed)
    assert len(work.recordings.keys() - changed - {"Ada", "copy 7"}) <= 1  # One may move up into the cross-trials.
    assert answer == Gallery(folder).identify(TEST, top=2 * COPIES)
    np.testing.assert_array_equal(first.speakers.models, models)


def test_a_change_to_a_speaker_of_the_cross_trials_reaches_the_thresholds(tmp_path):
    gallery = Gallery(tmp_path, MODEL)
    for name, file in ("Ada", ADA), ("Bo", BO), ("Bo", TEST):
        gallery.enroll(name, file)
        assert gallery.identify(ADA) == Gallery(tmp_path).identify(ADA)


def test_finding_who_changed_reads_an_index_alone(folder):
    with Store(folder).reading() as tables:
        tables.database.set_trace_callback((statements := []).append)
        tables.checksums()
        assert "COVERING INDEX" in tables.database.execute(f"EXPLAIN QUERY PLAN {statements[-1]}").fetchone()["detail"]


@pytest.fixture
def add_people(monkeypatch, original):
    """Enrols so many people, with one stored recording's arrays in place of their own."""
    model = Model(MODEL)
    with Store(original).reading() as tables:
        (embedded,) = tables.recordings("Ada", model.extractor.output_shape).values()
    monkeypatch.setattr(gallery_enrolment, "options", lambda *_: [Option(1, (), embedded)])

    def add(folder, count):
        samples = {f"new{number}": np.float32([number]) for number in range(count)}
        audio = LabelledAudio({key: key for key in samples}, {}, samples.items())
        return gallery_enrolment.add_recordings(Store(folder), model, audio)[1]

    return add


def test_writing_takes_the_same_steps_in_a_large_gallery_as_in_a_small_one(folder, tmp_path, work, add_people):
    Gallery(tmp_path / "small", MODEL).enroll("Ada", ADA)
    steps = []
    for place in tmp_path / "small", folder:
        work.clear()
        (_, second), gallery = add_people(place, 2), Gallery(place)
        assert gallery.recordings("new1") == [Recording("new1", second.id, "")]
        gallery.remove_recordings("new1", second.id)
        gallery.rename("new0", "newer")
        gallery.remove("newer")
        steps.append(work.steps)
    assert steps[1] < steps[0] + COPIES  # One scan of the large gallery would take more.


def test_enrolling_many_people_takes_steps_in_proportion(tmp_path, work, add_people):
    steps = []
    for count in 1, 51, 101:
        work.clear()
        assert len(add_people(tmp_path / str(count), count)) == count
        steps.append(work.steps)
    assert steps[2] - steps[1] <= 1.05 * (steps[1] - steps[0])


@pytest.mark.parametrize("path_length", [20, 150, 400])
def test_a_recording_of_five_vectors_of_700_values_takes_under_16_kb(tmp_path, path_length):
    blobs, store = [bytes(4 * 704 * rows) for rows in (3, 1, 1)], Store(tmp_path)
    with store.writing(Model(MODEL)) as tables:
        for number in range(100):
            tables.add_recording(f"speaker {number}", bytes([number] * 32), "x" * path_length, blobs)
    assert (tmp_path / DATABASE).stat().st_size < 100 * 16_000
