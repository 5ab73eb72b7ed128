import itertools

import pytest

from sensepipe import Scene
from sensepipe.testing import Rig
from support.sounds import read_wav


@pytest.fixture
def hear(tmp_path):
    """Sends things by name, or a message, at each time. Gives the WAV, and what was played."""
    numbers = itertools.count()

    def hear(script, seconds=1.0, **settings):
        file = tmp_path / f"heard{next(numbers)}.wav"
        with Rig("sound.out", file=str(file), **settings) as rig:
            for time, sent in script:
                rig.run(time - rig.now)
                sent = Scene(objects=sent) if isinstance(sent, dict) else sent
                rig.send("scene" if isinstance(sent, Scene) else "listener", sent)
            rig.run(seconds - rig.now)
            played, hear.said = rig.sent("played"), rig.said[1:]
        return read_wav(file), played

    return hear
