"""A sitting's folder: through crashes, spreadsheets, other runs and full disks."""

import errno
import os
import random
import shutil
import signal
import sys
from pathlib import Path

import pytest

from sensepipe import BadFile, BadPipeline, DeviceError, Study
from sensepipe_plugins.study import table
from support.studies import Lab, alone, logged, pilot, rows_in
from support.system import linux_only

FILE_CALLS = {"open", "fsync", "unlink", "mkdir", "FileIO.truncate"}
FILE_CALLS |= {"FileIO.write", "BufferedWriter.write", "BufferedWriter.flush"}
DESIGN = {
    "staircases": {
        "psi": {"varies": "gap", "range": [1, 99], "trials": 6},
        "rule": {"varies": "gap", "range": [1, 99], "trials": 6, "method": "up_down"},
    },
    "blocks": [{"name": "a"}, {"name": "b"}],
    "block_order": "shuffled",
    "factors": {"side": ["left", "right"]},
    "catch_trials": [{"gap": 0}],
    "practice": 2,
}


class Judge(Study):
    jitter: float = 1

    def trial(self, gap: float, side: str):
        yield self.show("+", seconds=0.2)
        key = yield self.key("left", "right")
        late = {f"note {self.this_trial.number}": "-so"} if self.rng.random() < 0.2 else {}
        return {"correct": key.name == side, "spoilt": self.rng.random() < 0.2, **late}


def comparable(rows):
    return [{k: v for k, v in row.items() if k not in ("part", "began", "ended")} for row in rows]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "pilots/P1/sitting-1"


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    pilot(Judge, results := tmp_path_factory.mktemp("unbroken"), **DESIGN)
    return results / "pilots/P1/sitting-1"


def run_for(seconds, results, **changes):
    with alone(Judge, results, **DESIGN | changes) as rig:
        rig.run(seconds)
    return rig


def assert_same(folder, unbroken):
    for name in ("trials.csv", "thresholds.csv"):
        assert comparable(rows_in(folder / name)) == comparable(rows_in(unbroken / name))


def kill_after(calls, results, in_trials):
    """Resume the sitting in a child, which is killed at that call into the files or the trial.

    With `in_trials`, calls count only from its first trial.
    """
    if (child := os.fork()) == 0:
        left, is_counting = calls, not in_trials

        def count(frame, event, function):
            nonlocal left, is_counting
            is_counting |= (is_trial := frame.f_code.co_name == "trial")
            is_io = event in ("c_call", "c_return") and function.__qualname__ in FILE_CALLS
            if is_counting and (is_io or is_trial) and (left := left - 1) == 0:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            with alone(Judge, results, **DESIGN) as rig:
                sys.setprofile(count)
                rig.run()
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL


@linux_only("it forks")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_killed_at_fifty_moments_it_ends_as_an_unbroken_sitting_does(tmp_path, folder, unbroken):
    moments = random.Random(0)
    for _ in range(50):
        kill_after(moments.randint(1, 30), tmp_path, in_trials=moments.random() < 0.7)
    rows = pilot(Judge, tmp_path, **DESIGN)
    assert_same(folder, unbroken)
    assert [path.name for path in sorted(folder.glob("t*"))] == ["thresholds.csv", "trials.csv"]
    assert len({row["part"] for row in rows}) > 10


@pytest.mark.parametrize("tail", [b'{"row": {"tri', b"\0\0\0\0\n"])
def test_a_torn_last_row_is_run_again(tmp_path, folder, unbroken, tail):
    run_for(10, tmp_path)
    for name, torn in [("log.jsonl", tail), ("trials.csv", b"")]:
        whole = (folder / name).read_bytes()
        (folder / name).write_bytes(whole + torn if torn else whole[:-9])
    pilot(Judge, tmp_path, **DESIGN)
    assert_same(folder, unbroken)
    assert not list(folder.glob("*edited*"))


def test_a_crash_after_the_last_trial_leaves_only_the_tables_to_finish(tmp_path, folder, unbroken):
    shutil.copytree(unbroken, folder)
    *lines, _ = (folder / "log.jsonl").read_bytes().splitlines(keepends=True)
    (folder / "log.jsonl").write_bytes(b"".join(lines))
    (folder / "thresholds.csv").write_bytes(b"partic")
    assert pilot(Judge, tmp_path, **DESIGN) == logged(unbroken)
    assert_same(folder, unbroken)


def test_rows_with_different_keys_lose_nothing(unbroken):
    rows = rows_in(unbroken / "trials.csv")
    notes = [(row["trial"], name) for row in rows for name in row if row[name] == "'-so"]
    assert len(notes) > 2 and all(name == f"note {number}" for number, name in notes)


def test_a_table_that_is_saved_over_is_kept_and_made_again(tmp_path, folder, unbroken):
    edited = b"participant;trial;my note\r\nP1;1;sneezed\r\n"
    with alone(Judge, tmp_path, **DESIGN) as rig:
        rig.run(10)
        (folder / "trials.csv").write_bytes(edited)
        rig.run()
    assert_same(folder, unbroken)
    assert (folder / "trials-edited.csv").read_bytes() == edited


@pytest.mark.parametrize("is_closed_in_time", [True, False])
def test_a_table_that_is_held_open_stops_nothing(
    tmp_path, folder, unbroken, monkeypatch, is_closed_in_time
):
    def as_windows_does(action, held):
        def call(path, *arguments, **options):
            if held(path, *arguments) and is_held:
                raise PermissionError(errno.EACCES, "in use")
            return action(path, *arguments, **options)

        return call

    file, is_held = folder / "trials.csv", False
    monkeypatch.setattr(table, "is_file_in_use", lambda error: error.strerror == "in use")
    monkeypatch.setattr(Path, "replace", as_windows_does(Path.replace, lambda _, to: to == file))
    appending = as_windows_does(Path.open, lambda path, mode="r", *_: (path, mode) == (file, "ab"))
    monkeypatch.setattr(Path, "open", appending)
    with alone(Judge, tmp_path, **DESIGN) as rig:
        rig.run(5)
        is_held = True
        rig.run(5)
        is_held = not is_closed_in_time
        rig.run()
    whole = rows_in(file if is_closed_in_time else folder / "trials-2.csv")
    assert comparable(whole) == comparable(rows_in(unbroken / "trials.csv"))
    assert sum("open elsewhere" in text for text in rig.said) == 1
    assert not list(folder.glob("*edited*"))


@pytest.mark.wine
def test_a_folder_is_refused_while_in_use_once_finished_and_with_other_conditions(tmp_path, folder):
    with alone(Judge, tmp_path, **DESIGN) as rig:
        rig.run(5)
        with pytest.raises(BadFile, match="in use by another run"):
            run_for(1, tmp_path)
    before = {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    for change, name in [
        ({"factors": {"side": ["left"]}}, "conditions"),
        ({"jitter": 2}, "jitter"),
    ]:
        with pytest.raises(BadFile, match=f"other settings: {name}"):
            run_for(1, tmp_path, **change)
    with pytest.raises(BadFile, match='Write "P1"'):
        run_for(1, tmp_path, participant="p1")
    assert before == {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    pilot(Judge, tmp_path, instructions="Reworded.", **DESIGN)
    with pytest.raises(BadFile, match="never overwritten"):
        run_for(1, tmp_path)
    (folder / "log.jsonl").unlink()
    with pytest.raises(BadFile, match="holds a table, but no log"):
        run_for(1, tmp_path)


def test_a_damaged_log_is_refused_and_left_as_it_is(tmp_path, folder):
    run_for(10, tmp_path)
    lines = (log := folder / "log.jsonl").read_bytes().splitlines(keepends=True)
    log.write_bytes(damaged := b"".join(lines[:2] + lines[3:]))
    with pytest.raises(BadFile, match="damaged at line 3"):
        run_for(1, tmp_path)
    assert log.read_bytes() == damaged


@pytest.mark.parametrize(
    "name", ["../P1", "a\\b", "C:", "con", "NUL.1", "P1.", " P1", "", "Pilots"]
)
def test_a_name_that_is_no_folder_of_its_own_is_refused(name):
    with pytest.raises(BadPipeline, match="participant"):
        alone(Judge, "unused", participant=name, **DESIGN)


@pytest.mark.parametrize(
    ("name", "cell"), [("007", '"007"'), ("=1+1", '"\'=1+1"'), ("Zoë", '"Zoë"')]
)
def test_a_name_stays_text(tmp_path, name, cell):
    run_for(3, tmp_path, participant=name)
    lines = (tmp_path / "pilots" / name / "sitting-1/trials.csv").read_text("utf-8").splitlines()
    assert lines[1].startswith(f"{cell},1,1,")


def test_a_filling_disk_stops_it_between_trials(tmp_path, folder, unbroken, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1 << 20)
    with monkeypatch.context() as patch, alone(Judge, tmp_path, **DESIGN) as rig:
        rig.run(5)
        done = len(logged(folder))
        patch.setattr(shutil, "disk_usage", lambda _: usage)
        with pytest.raises(DeviceError, match=f"1 MiB free. The {done + 1} trials so far are safe"):
            rig.run()
    pilot(Judge, tmp_path, **DESIGN)
    assert_same(folder, unbroken)


def test_each_row_of_a_real_sitting_reaches_the_disk_or_stops_it(tmp_path, monkeypatch):
    class Blink(Study):
        def trial(self):
            yield self.show("+", frames=1)

    def sync(descriptor):
        if os.path.samestat(os.fstat(descriptor), (lab.folder / "log.jsonl").stat()):
            synced.append((len(lab.rows), len(lab.frames_with("thing 1"))))
        if len(synced) == 4:
            raise OSError(errno.ENOSPC, "No space left on device")

    synced = []
    monkeypatch.setattr(os, "fsync", sync)
    with Lab(Blink, tmp_path, repeats=5) as lab, pytest.raises(DeviceError, match="No space left"):
        lab.run(1)
    assert synced == [(0, 0), (1, 1), (2, 2), (3, 3)]
