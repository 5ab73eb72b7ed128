import pytest

from support.painter import painter_of, write_canvas


@pytest.fixture(autouse=True)
def canvas(tmp_path, own_folders):
    return write_canvas(tmp_path / "canvas.ply")


@pytest.fixture
def painter(tmp_path, canvas):
    with painter_of(canvas, tmp_path / "painting.ply") as painter:
        yield painter
