"""Starting, hearing and ending workers."""

import os
from contextlib import contextmanager

import pytest

from sensepipe import platform
from support import remote_calls as remote
from support.remote_calls import call, reply, request


@contextmanager
def printing_worker(launch):
    """With its standard output, which ends only when it and all its children have gone."""
    output, sink = os.pipe()
    worker = launch(streams=platform.OutputStreams(sink, sink))
    os.close(sink)
    with os.fdopen(output) as lines:
        yield worker, lines


@pytest.mark.parametrize("size", [0, 1, 3 << 20])
def test_a_message_of_any_size_arrives_whole(worker, size):
    assert call(worker, remote.echo, "x" * size) == "x" * size


def test_messages_keep_their_order(worker):
    for number in range(50):
        request(worker, remote.echo, number)
    assert [reply(worker) for _ in range(50)] == list(range(50))
    assert not worker.connection.poll()


def test_a_worker_inherits_no_imports_and_no_input(worker):
    assert call(worker, remote.is_imported, "sensepipe")
    assert not call(worker, remote.is_imported, "pytest")
    assert call(worker, remote.read_input) == ""


def test_waiting_finds_the_worker_that_spoke(launch, worker):
    other = launch("ä name\0 that is \udc80 far longer than any system keeps " * 9)
    connections = [worker.connection, other.connection]
    assert platform.wait_for_messages(connections, 0.01) == []
    request(other, remote.echo, 1)
    assert platform.wait_for_messages(connections, 60) == [other.connection]
    assert platform.wait_for_messages([], 0.01) == []


def test_the_last_message_and_the_status_outlast_a_worker(launch):
    worker = launch()
    request(worker, remote.echo, "last")
    request(worker, remote.exit_with, 3)
    assert worker.has_exited(60) and reply(worker) == "last"
    assert worker.connection.poll(60)  # its pipe may close a moment after it has exited
    with pytest.raises(EOFError):
        worker.connection.receive()
    with pytest.raises(ConnectionError):
        request(worker, remote.echo, "too late")
    assert platform.describe_exit(worker.kill()) == "exited with status 3"


def test_a_child_does_not_hide_that_its_worker_has_died(launch):
    with printing_worker(launch) as (worker, lines):
        call(worker, remote.start_child)
        request(worker, remote.crash)
        with pytest.raises(EOFError):
            worker.connection.receive()
        assert worker.has_exited(60) and worker.kill() == 70
        assert lines.read() == ""


def test_killing_a_worker_kills_what_it_spawned(launch):
    with printing_worker(launch) as (worker, lines):
        call(worker, remote.say, "out", "error")
        call(worker, remote.start_child)
        assert not worker.has_exited()
        assert worker.kill() != 0
        assert lines.read() == "out\nerror\n"


@pytest.mark.parametrize("hangs", [False, True])
def test_an_orphan_ends_with_what_it_spawned(launch, hangs):
    with printing_worker(launch) as (worker, lines):
        call(worker, remote.start_child)
        if hangs:
            request(worker, remote.hang_in_native_code)
            assert lines.readline() == "hanging\n"
        worker.connection.close()
        assert lines.read() == "" and worker.has_exited(60)


def test_an_orphans_stop_flag_is_set_for_good(launch):
    with printing_worker(launch) as (worker, lines):
        request(worker, remote.report_stop_flag)
        assert lines.readline() == "False\n"
        worker.connection.close()
        assert lines.readline() == "True\n"


def test_a_name_is_locked_until_its_holder_is_killed(launch, tmp_path):
    holder = launch()
    assert call(holder, remote.lock, str(tmp_path / "results.csv"))
    for name, is_free in [("results.csv", False), ("Results.CSV", False), ("other.csv", True)]:
        with platform.name_lock(tmp_path / name) as is_mine:
            assert is_mine == is_free
    holder.kill()
    with platform.name_lock(tmp_path / "results.csv") as is_mine:
        assert is_mine and not any(tmp_path.iterdir())


@pytest.mark.parametrize("kind", platform.launcher_kinds())
def test_a_pipeline_runs_and_restarts_a_worker(pipe, kind):
    pipe.environment["SENSEPIPE_LAUNCHER"] = kind
    pipe.write(
        """
        nodes.frames = { type = "mine:Frames", restart = true }
        nodes.sums = { type = "mine:Sums", in.frame = "frames" }
        """,
        """
        class Block(Message):
            data: NDArray[np.uint8]
        class Frames(Source):
            frame: Out[Block]
            rate = 50
            def step(self):
                is_first_life = not Path("died").exists()
                self.frame.send(Block(data=np.full(1 << 20, 1 if is_first_life else 2, np.uint8)))
                if is_first_life and Path("notes").exists():
                    Path("died").touch()
                    os._exit(9)
        class Sums(Sink):
            frame: Queue[Block]
            def step(self):
                for frame in self.frame:
                    log("notes", frame.data.sum())
                    if frame.data[0] == 2:
                        self.end_run()
        """,
    )
    assert "exited with status 9; restarting" in pipe.run().stderr
    assert set(pipe.numbers()) == {1 << 20, 2 << 20}


def test_an_unknown_launcher_is_refused(pipe):
    pipe.environment["SENSEPIPE_LAUNCHER"] = "thread"
    assert pipe("run", "kinect-table.toml", status=2).stderr.endswith('spawn, not "thread".\n')
