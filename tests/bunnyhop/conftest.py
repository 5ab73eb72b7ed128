import pytest

from support.command import Pipe


@pytest.fixture
def pipe(own_folders, tmp_path):
    command = Pipe(tmp_path)
    yield command
    command.kill_all()
