"""`--kiosk`: what it comes back from, what visitors cannot do, and what it tells the service."""

import ctypes
import re
import signal
import socket
from pathlib import Path
from types import SimpleNamespace

import pytest

import sensepipe
from sensepipe import platform
from sensepipe.launcher.health import HealthCheck
from sensepipe.runtime import supervisor, worker_handle, worker_pool
from sensepipe.runtime.stats import State
from support.command import eventually
from support.exhibit import Exhibit, Screen, ServiceManager
from support.system import IS_WINDOWS, linux_only
from support.x11 import Client

TROUBLES = """
def tries(name):
    log(name, os.getpid())
    return len(Path(name).read_text().split())

class Flaky(Count):
    def start(self):
        match tries("starts"):
            case 1: os._exit(3)
            case 2: raise BadFile("film.mp4", "its disk has yet to be mounted.")
            case 3: raise NoDevice("no wand is attached")
        breakpoint()
        for number in range(6000):
            print("the same old line", number)
        if sys.platform == "linux":
            import resource
            log("core", *resource.getrlimit(resource.RLIMIT_CORE))

class Stuck(Count):
    def start(self):
        if tries("starts") == 1:
            time.sleep(999)

class FoundOnlyAfresh(Count):
    def start(self):
        tries("starts")
        if Path("starts").read_text().split()[0] == str(os.getpid()):
            raise NoDevice("no wand is attached")
"""


def logs_of(pipeline):
    return "".join(
        file.read_text("utf-8") for file in (platform.state_folder() / "logs" / pipeline).iterdir()
    )


@linux_only("the X server and the service manager are Linux's")
def test_it_waits_for_a_camera_and_a_display_and_comes_back_from_the_loss_of_each(pipe):
    with Screen() as screen, ServiceManager(pipe) as manager:
        exhibit = Exhibit(pipe, "freenect", screen)
        told = manager.await_status("camera waits", "window waits")
        assert told["READY"] == told["WATCHDOG"] == "1"
        screen.start()
        exhibit.plug.touch()
        exhibit.await_picture()
        exhibit.plug.unlink()
        screen.kill()
        exhibit.kill_worker("choose")
        manager.await_status("camera waits", "window")
        exhibit.plug.touch()
        screen.start()
        exhibit.await_picture()
        exhibit.run.terminate()
        assert exhibit.run.wait() == 143
    logs = logs_of("p")
    assert "choose: its process was killed" in logs and "camera: disconnected" in logs
    assert "stands in" not in logs and "kiosk: ended: it was told to stop." in logs


@linux_only("it asks the X server about its cursor, its monitor and its screen saver")
def test_a_visitor_sees_no_cursor_or_screen_saver_and_cannot_end_it(pipe, desktop):
    pipe.write(
        """
        nodes.window = { type = "mine:Blank", size = [40, 30], monitor = "screen", rate = 10 }
        nodes.keys = { type = "mine:Keys", in.keys = "window" }
        """,
        """
        class Blank(Renderer):
            pass

        class Keys(Sink):
            keys: Queue[Key]
            def step(self):
                for key in self.keys:
                    log("keys", key.name)
        """,
    )
    with Client(desktop) as x, ServiceManager(pipe) as manager:
        assert x.is_cursor_visible()
        run = pipe.start("run", "p.toml", "--kiosk")
        manager.await_status("every node is running")
        desktop.xdotool("mousemove", 20, 15)
        eventually(lambda: not x.is_cursor_visible())
        x.ask_to_close(int(desktop.xdotool("search", "--name", "^p$")))
        desktop.xdotool("key", "Escape", "key", "a")
        assert eventually(lambda: pipe.lines("keys"))[0] == "a"
        x.start_screen_saver()
        eventually(lambda: not x.is_screen_saver_on())
        with x.monitor_off():
            manager.await_status("window waits")
        manager.await_status("every node is running")
        run.send_signal(signal.SIGINT)
        assert "there is no monitor screen" in run.communicate()[1]
        assert run.returncode == platform.CTRL_C_STATUS


@pytest.mark.wine
def test_a_node_gets_past_its_first_starts_and_cannot_swamp_the_log(pipe):
    pipe.write('nodes.wand = { type = "mine:Flaky", upto = 1, fallback = "mine:Count" }', TROUBLES)
    result = pipe.run("--kiosk")
    assert len(pipe.lines("starts")) >= 4 and result.nodes["wand"]["type"] == "mine:Flaky"
    assert IS_WINDOWS or set(pipe.lines("core")) == {"0 0"}
    logs = logs_of("p")
    for words in ("exited with status 3", "yet to be mounted", "no wand is attached. Waiting"):
        assert words in logs and words in result.stderr
    assert re.fullmatch(r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[+-]\d{4} .*\n)+", logs)
    assert 100 < logs.count("wand printed: the same old line") < 500
    assert re.search(r"wand printed: \d+ of its lines were left out", logs)


@pytest.mark.parametrize("node", ["Stuck", "FoundOnlyAfresh"])
def test_a_start_that_hangs_or_keeps_failing_gets_a_new_process(pipe, monkeypatch, node):
    pipe.write(f'nodes.wand = {{ type = "mine:{node}", upto = 1 }}', TROUBLES)
    monkeypatch.chdir(pipe.folder)
    monkeypatch.setattr(worker_pool, "RENEW_AFTER", 0.2)
    monkeypatch.setattr(supervisor, "SLOW_START", 0.1)
    monkeypatch.setattr(supervisor, "KIOSK_PATIENCE", 0.1)
    # Each hang doubles it, so a slow computer only takes more tries.
    monkeypatch.setattr(worker_handle, "START_HUNG_AFTER", 1 if node == "Stuck" else 30)
    assert sensepipe.run("p.toml", kiosk=True)["ended"] == "wand finished"
    assert len(set(pipe.lines("starts"))) >= 2


def test_months_of_hangs_leave_the_next_as_soon_noticed(monkeypatch):
    clock, worker = SimpleNamespace(now=0), worker_handle.WorkerHandle("wand", [])
    monkeypatch.setattr(worker_handle, "time", SimpleNamespace(monotonic=lambda: clock.now))
    for _ in range(100):
        worker.note_started()
        began = clock.now
        while not worker.has_hung(heartbeat=began, is_kiosk=True):
            clock.now += 1
        assert clock.now - began <= 25


def test_a_run_that_began_a_year_ago_stamps_messages_to_a_microsecond(pipe, monkeypatch):
    year = 365 * 86400
    pipe.write(
        """
        nodes.count = { type = "mine:Bracketed", upto = 5, group = "one" }
        nodes.note = { type = "mine:Times", in.number = "count", group = "one" }
        """,
        """
        class Bracketed(Count):
            def step(self):
                before = platform.monotonic() - self.run.epoch
                super().step()
                log("brackets", before, platform.monotonic() - self.run.epoch)

        class Times(Note):
            def step(self):
                for number in self.number:
                    log("times", number.time)

        from sensepipe import platform
        """,
    )
    monkeypatch.chdir(pipe.folder)
    a_year_ago = {"monotonic": lambda: platform.monotonic() - year}
    monkeypatch.setattr(supervisor, "platform", SimpleNamespace(**vars(platform) | a_year_ago))
    assert sensepipe.run("p.toml", kiosk=True)["seconds"] > year
    assert len(pipe.lines("times")) == 5
    for time, bracket in zip(pipe.lines("times"), pipe.lines("brackets"), strict=True):
        before, after = map(float, bracket.split())
        assert year < before - 1e-6 < float(time) < after + 1e-6


def test_a_fault_in_the_pipeline_is_logged_and_virtual_time_is_refused(pipe, monkeypatch):
    pipe.write('nodes.wand = { type = "mine:Cuont" }')
    monkeypatch.chdir(pipe.folder)
    with pytest.raises(sensepipe.BadPipeline):
        sensepipe.run("p.toml", kiosk=True)
    assert "Cuont" in logs_of("p")
    with pytest.raises(sensepipe.SensepipeError, match="--kiosk needs real time"):
        sensepipe.run("p.toml", kiosk=True, virtual=True)


def seconds_well(camera, window=lambda now: State.RUNNING, hung_from=9999):
    """For how long of an hour the watchdog is fed. The nodes' states are functions of the time."""
    check, kinds = HealthCheck(), {"camera": "Source", "window": "Renderer"}
    nodes = {
        k: SimpleNamespace(name=k, process=k, spec=SimpleNamespace(kind=kinds[k])) for k in kinds
    }
    for now in range(3600):
        stats = {"camera": camera(now), "window": window(now)}
        state = SimpleNamespace(
            nodes=nodes,
            stats={name: SimpleNamespace(state=own) for name, own in stats.items()},
            heartbeats=dict.fromkeys(nodes, SimpleNamespace(due=min(now, hung_from))),
        )
        if not check.update(state, now).is_well:
            return now
    return 3600


def test_the_watchdog_is_fed_only_while_a_new_run_could_do_no_better():
    running, unplugged = (lambda now: State.RUNNING), (lambda now: State.DISCONNECTED)
    assert seconds_well(running) == seconds_well(unplugged) == 3600
    assert seconds_well(lambda now: State.RUNNING if now % 60 else State.RESTARTING) == 3600
    assert seconds_well(lambda now: State.RESTARTING if now % 6 else State.RUNNING) == 301
    assert seconds_well(lambda now: State.STARTING) == 300
    assert 1300 < seconds_well(running, hung_from=1000) < 1310
    assert seconds_well(running, window=unplugged) == 60


@linux_only("Task Scheduler has no watchdog")
def test_a_kiosk_that_is_unwell_says_why_and_does_not_feed_the_watchdog(pipe, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("")  # a new abstract address, as systemd may give
        monkeypatch.setenv("NOTIFY_SOCKET", "@" + manager.getsockname()[1:].decode())
        platform.notify_service("a\nWATCHDOG=1 is restarting", is_well=False)
        assert manager.recv(999) == b"READY=1\nSTATUS=a WATCHDOG=1 is restarting"
        for _ in range(2000):  # a manager that has stopped reading holds nobody up
            platform.notify_service("well", is_well=True)


@linux_only("systemd-inhibit is Linux's")
def test_sleep_is_inhibited_until_the_end(tmp_path, monkeypatch):
    from sensepipe.platform.linux import unattended

    inhibit, told = tmp_path / "systemd-inhibit", tmp_path / "told"
    inhibit.write_text(f'#!/bin/sh\necho $$ "$@" >{told}\nshift 3\nexec "$@"\n')
    inhibit.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setattr(unattended, "_MADE_BY_SYSTEMD", tmp_path)
    with platform.staying_awake():
        pid, what, *_ = eventually(lambda: told.exists() and told.read_text().split())
        assert what == "--what=idle:sleep" and Path("/proc", pid).exists()
    assert not Path("/proc", pid).exists()


@pytest.mark.wine
@pytest.mark.skipif(not IS_WINDOWS, reason="execution states are Windows's")
def test_the_display_and_the_system_are_required_until_the_end():
    set_state, continuous = ctypes.windll.kernel32.SetThreadExecutionState, 0x80000000
    with platform.staying_awake():
        assert set_state(ctypes.c_uint(continuous | 3)) & 3 == 3  # it gives the state before
    assert set_state(ctypes.c_uint(continuous)) & 3 == 0
