"""Which changes count as a save, and when."""

from types import SimpleNamespace

import pytest

from sensepipe.graph import file_events
from support.command import eventually


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(file_events, "time", clock)
    return clock


def test_a_save_counts_only_once_its_writes_have_ended(tmp_path, clock):
    events = file_events.FileEvents(tmp_path)
    events.watch([tmp_path / "p.toml"])
    with (tmp_path / "p.toml").open("wb", buffering=0) as file:
        for _ in range(10):
            file.write(b"# a part\n")
            for _ in range(20):  # for the notification to arrive
                assert not events.has_changed()
            clock.now += file_events.DEBOUNCE / 4

    def has_changed():
        clock.now += file_events.DEBOUNCE
        return events.has_changed()

    eventually(has_changed)
    events.close()


@pytest.mark.wine
def test_a_folder_that_is_renamed_away_counts(tmp_path, clock):
    (folder := tmp_path / "a" / "models").mkdir(parents=True)
    events = file_events.FileEvents(tmp_path)
    events.watch([folder / "cup.obj", tmp_path / "Q:/on a missing drive.obj"])
    folder.rename(folder.with_name("old"))

    def has_changed():
        clock.now += file_events.DEBOUNCE * 2
        return events.has_changed()

    eventually(has_changed)
    events.close()


def test_other_files_in_the_folder_do_not_count(tmp_path, clock):
    events = file_events.FileEvents(tmp_path)
    events.watch([tmp_path / "p.toml"])
    (tmp_path / "visit.mcap").write_text("growing")
    for _ in range(50):
        clock.now += 1
        assert not events.has_changed()
    events.close()
