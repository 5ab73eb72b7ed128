"""What `scripts/sanitize` runs under the thread sanitizer, which ends a process at its first race.

It follows acquires and releases, and not fences. So it does not check the seqlocks' fences.
"""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import native_threads as native
import numpy as np

from sensepipe_plugins.sound import _mixer
from support.command import eventually
from support.touch import write_path

SIZES = [8, 64, 16_384, 16_392, 3000, 70_000, 8, 9000, 20_000]
BUILD = Path(os.environ["SANITIZED"])


def write(writer, sequence):
    size, word = SIZES[sequence % len(SIZES)], sequence.to_bytes(8, sys.byteorder)
    lease = writer.borrow(size) if size > native.SMALL_BYTES and sequence % 2 else None
    if lease is not None:
        memoryview(lease)[:] = word * (size // 8)
    writer.write([word * (size // 8) if lease is None else word], sequence, 0, lease)
    if sequence % 200 == 0:
        writer.trim()  # so that extents move


def read_every_message(count, unordered=False):
    writer = native.Writer(memory := native.create("races"))
    with native.ReadingThread(memory, 0, writer, unordered=unordered) as reader:
        reader.keep_backlog(0, True)
        for sequence in range(1, count + 1):
            write(writer, sequence)
            if sequence % 100 == 0:
                eventually(lambda: reader.taken == writer.head)
    return reader


def test_a_reader_that_keeps_up_has_no_race_at_all():
    count = native.DEPTH // 100 * 100 + 1000  # so that the log comes round
    reader = read_every_message(count)
    assert (reader.small + reader.large, reader.gone, reader.wrong) == (count, 0, 0)


def test_the_sanitizer_finds_a_race_if_the_reader_does_not_acquire():
    code = "from races import *; read_every_message(100, unordered=True)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode and "ThreadSanitizer: data race" in done.stderr


def test_readers_that_are_lapped_keep_only_whole_messages():
    writer = native.Writer(memory := native.create("races"))
    arena = (4 << 20) * len(SIZES) // sum(size for size in SIZES if size <= native.SMALL_BYTES)
    lags = [[0, 1, 2], range(100), range(arena - 9, arena + 9), [0, *range(8185, 8195)]]
    with ExitStack() as threads:
        readers = [
            threads.enter_context(native.ReadingThread(memory, index, writer, np.uint64(each)))
            for index, each in enumerate(lags)
        ]
        readers[1].keep_history(1, True)
        for sequence in range(1, 12_000):
            write(writer, sequence)
    small, large, gone, wrong = np.array([(r.small, r.large, r.gone, r.wrong) for r in readers]).T
    print(f"{small=} {large=} {gone=}")
    assert not wrong.any() and small.all() and large[:2].all() and gone[2:].all()


def test_the_mixers_queues():
    assert Path(_mixer.__file__).is_relative_to(BUILD)
    mixer, rng = _mixer.Mixer(48_000, 0.9), np.random.default_rng(0)
    free, ended, parameters = set(range(8)), 0, [0.5] * 8
    with native.SoundCard(_mixer.device_callbacks(0)[0], mixer.address):
        while ended < 3000:  # so that both queues come round
            for slot in free:
                frames = rng.random((400, 2), np.float32)
                mixer.play(slot, 0, frames, (0, len(frames), 10, 10), parameters)
                mixer.adjust(slot, parameters)
                mixer.release(slot) if slot % 2 else mixer.adjust(slot, parameters)
            del frames  # which leaves the mixer to free them
            free = eventually(lambda: {slot for slot, begun, _ in mixer.take_events() if not begun})
            ended += len(free)
            mixer.counters()


def test_the_haptic_tick_is_handed_scenes_effects_and_motions(pipe):
    pipeline = """
        nodes.things.type = "mine:Changing"
        nodes.world = { type = "physics.world", in = { scene = "things.scene", stylus = "stylus" } }
        nodes.watch = { type = "mine:Watch", in.state = "stylus" }

        [nodes.stylus]
        type = "sim.stylus"
        path = "path.csv"
        in = { scene = ["world", "things.swelling"], forces = "things" }
    """
    nodes = """
        from sensepipe_plugins.haptics import Forces, Spring, _tick

        class Changing(Source):
            scene: Out[Scene]
            swelling: Out[Scene]
            forces: Out[Forces]
            rate = 100

            def start(self):
                floor = Model(mesh="box", size=(1, 0.02, 1), position=vec(0, -0.03, 0))
                block = Model(mesh="box", size=0.04, mass=0.05)
                self.scene.send(Scene(objects={"floor": floor, "block": block}))

            def step(self):
                shift = 0.001 * np.sin(9 * self.now)
                ball = Model(mesh="sphere", size=0.02 + shift, position=vec(0.0105, 0.02, 0))
                self.swelling.send(Scene(objects={"ball": ball}))
                spring = Spring(anchor=vec(0, shift, 0), stiffness=5)
                self.forces.send(Forces(effects={"spring": spring}))

        class Watch(Sink):
            state: Queue[Stylus]
            _ticks = _touches = 0

            def step(self):
                for state in self.state:
                    self._ticks += 1
                    self._touches += state.touching
                if self._ticks > 9000 and self._touches > 1000:  # so that its queue comes round
                    log("notes", _tick.__file__)
                    self.end_run()
    """
    pipe.write(pipeline, nodes)
    path = [(0, 0, 0.05, 0), (1, 0, 0.018, 0), (900, 0, 0.018, 0)]
    write_path(pipe.folder / "path.csv", path, "time_s,x,y,z")
    assert "ThreadSanitizer" not in (said := pipe.run().stderr), said
    assert Path(pipe.lines()[0]).is_relative_to(BUILD)
