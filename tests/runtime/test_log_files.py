"""A kiosk's logs stay small, whatever is said and for however long."""

import logging
from datetime import datetime, timedelta

import pytest

from sensepipe.launcher import log_files
from sensepipe.launcher.log_files import DailyFiles, Quotas
from support.system import linux_only


def write(files, day, text):
    created = (datetime(2030, 1, 1, 12) + timedelta(days=day)).timestamp()
    files.handle(logging.makeLogRecord({"msg": text, "created": created}))


@pytest.mark.wine
def test_the_last_thirty_days_are_kept_and_a_flood_costs_only_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(log_files, "FILE_BYTES", 1000)
    files, own = DailyFiles(tmp_path), tmp_path / "notes.txt"
    own.write_text("the curator's")
    for day in range(40):
        write(files, day, f"day {day}: 100% Größe \udcff")
    for number in range(50):
        write(files, 39, f"{number} " + "x" * 90)
    names = sorted(file.name for file in tmp_path.glob("2*"))
    assert (names[0], *names[-2:]) == ("2030-01-11.log", "2030-02-09.log", "2030-02-09.log.1")
    assert len(names) == 31 and own.exists()
    assert (tmp_path / names[0]).read_text("utf-8") == "day 10: 100% Größe \\udcff\n"
    assert max(file.stat().st_size for file in tmp_path.iterdir()) <= 1000
    assert "49 xxx" in (tmp_path / "2030-02-09.log").read_text()
    write(files, -4000, "the battery is flat")
    assert (tmp_path / "2019-01-19.log").exists() and (tmp_path / names[-2]).exists()


@linux_only("/dev/full is Linux's")
def test_a_full_or_missing_disk_loses_lines_in_silence_until_it_is_back(tmp_path, capfd):
    files, today = DailyFiles(folder := tmp_path / "logs"), tmp_path / "logs/2030-01-01.log"
    folder.touch()
    write(files, 0, "there is no folder")
    folder.unlink()
    folder.mkdir()
    today.symlink_to("/dev/full")
    write(files, 0, "there is no room")
    today.unlink()
    write(files, 0, "there is again")
    assert today.read_text() == "there is again\n" and capfd.readouterr() == ("", "")


def test_a_source_that_says_too_much_silences_only_itself_and_only_for_an_hour():
    quotas = Quotas()
    written = [quotas.admit("loud", "again", now / 10) for now in range(30_000)]
    *lines, notice = filter(None, written)
    assert 300 < len(lines) < 500 and "says too much" in notice
    assert quotas.admit("quiet", "unplugged", 3000) == "unplugged"
    assert quotas.renew(3500) == []
    assert quotas.renew(3600) == [("loud", f"{30_000 - len(lines)} of its lines were left out.")]
    long = quotas.admit("loud", "failed." + "frame\n" * 99_999 + "KeyError", 3601)
    assert long.startswith("failed.") and long.endswith("KeyError") and len(long) < 5000
