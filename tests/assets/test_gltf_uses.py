"""glTF files under the stylus, the brush and the recorder."""

import shutil

import numpy as np
import pytest

from sensepipe import BadFile, Model
from sensepipe.assets import load_surface, vertex_colors
from sensepipe.errors import BadPipeline
from sensepipe_plugins.record import Recording
from sensepipe_plugins.record.attachments import unpacked
from support.gltf import BLUE, GREEN, RED, SQUARE, SQUARE_UVS, WHITE, Gltf, picture, turn
from support.painter import painter_of, read_painting
from support.touch import at_speed, feel

PRESS = at_speed([(0, 0.03, 0), (0, 0.005, 0)], 0.2)


def test_the_stylus_rests_on_a_compressed_mesh_where_its_node_puts_it(tmp_path):
    file = Gltf()
    mesh = file.draco(SQUARE, [(0, 1, 2), (0, 2, 3)])
    file.node(mesh=mesh, rotation=turn(-90, (1, 0, 0)), translation=[0, 0.01, 0], scale=[0.1] * 3)
    felt = feel(PRESS, {"floor": Model(mesh=file.save(tmp_path / "a.glb"))})
    assert felt.proxy[-1, 1] == pytest.approx(0.01, abs=5e-4)
    assert felt.force[-1, 1] > 0.5


def test_points_can_be_neither_felt_nor_painted(tmp_path):
    path = Gltf().shown(mode=0).save(tmp_path / "cloud.glb")
    with pytest.raises(BadFile, match=r"only points or lines.*solid = false"):
        feel(PRESS, {"cloud": Model(mesh=path)})
    assert not feel(PRESS, {"cloud": Model(mesh=path, solid=False)}).force.any()
    with (
        pytest.raises(BadPipeline, match="painting needs triangles"),
        painter_of(path, tmp_path / "a.ply"),
    ):
        pass


@pytest.mark.parametrize("glows", [False, True])
def test_a_painting_starts_with_the_files_colours(tmp_path, glows):
    file = Gltf()
    info, tint = {"index": file.texture(), "texCoord": 1}, [1, 1, 0]
    if glows:
        black = {"baseColorFactor": [0, 0, 0, 1]}
        file.add("materials", pbrMetallicRoughness=black, emissiveTexture=info, emissiveFactor=tint)
    else:
        colored = {"baseColorTexture": info, "baseColorFactor": [*tint, 1]}
        file.add("materials", pbrMetallicRoughness=colored)
    file.shown(material=0, TEXCOORD_0=[(0, 0)] * 4, TEXCOORD_1=SQUARE_UVS)
    with painter_of(file.save(tmp_path / "a.glb"), tmp_path / "a.ply") as painter:
        painter.type("s")
    expected = np.multiply([BLUE, WHITE, GREEN, RED], tint)
    assert np.array_equal(read_painting(tmp_path / "a.ply")[1], expected)


def test_a_recording_carries_its_buffer_and_textures_wherever_they_were(pipe):
    file, home = Gltf(), pipe.folder / "home"
    for uri, color in (("../a/x.png", RED), ("../b/x.png", GREEN), ("MAPS\\my%20x.png", BLUE)):
        file.textured(file.texture(uri))
        place = home / "model" / uri.replace("MAPS\\my%20", "maps/my ")
        place.resolve().parent.mkdir(parents=True)
        place.resolve().write_bytes(picture([[color]]))
    (home / "model/a b.bin").write_bytes(file.data)
    file.save(home / "model/a.gltf", uri="a%20b.bin")
    pipe.write('nodes.a = { type = "scene.objects", objects.a.mesh = "home/model/a.gltf" }')
    pipe.run("--virtual-time", "--for=0.1", "--record=a.mcap", "--channel=*")
    shutil.rmtree(home)
    recording = Recording(pipe.folder / "a.mcap")
    surface = load_surface(str(unpacked(recording, recording.about.files[0])))
    assert [tuple(255 * vertex_colors(part)[0]) for part in surface.parts] == [BLUE, GREEN, RED]
