import pytest

from sensepipe.assets import load_surface


@pytest.fixture
def load(tmp_path):
    """Saves a `support.gltf.Gltf`, and loads it."""
    return lambda file, name="a.glb", **options: load_surface(file.save(tmp_path / name, **options))
