"""A user's renderer, whose shader is broken and mended under `--watch`."""

import numpy as np
import pytest

from support.command import IMPORTS, eventually

PIPELINE = """
[nodes.window]
type = "mine:{}"
size = [200, 100]
background = "blue"
title = "under test"
"""
RENDERERS = '''
from sensepipe_plugins.render import Shading, open_shaded

COVER = """#version 330
void main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }
"""

def compiled(ctx):
    return ctx.vertex_array(ctx.program(COVER, "#version 330\\n" + shader()), [])

class InStart(Renderer):
    def start(self):
        self._triangle = compiled(self.display.ctx)

    def draw(self, ctx, view):
        self._triangle.render(vertices=3)

class Named(InStart):
    file: Path

class InDraw(Renderer):
    _triangle = None

    def draw(self, ctx, view):
        self._triangle = self._triangle or compiled(ctx)
        self._triangle.render(vertices=3)

class InLastPass(Renderer):
    def open_display(self):
        return open_shaded(self, Path("shader.glsl"), lambda *size: Shading(size, {}))
'''
SHADER = "out vec4 pixel; void main() {{ pixel = vec4({}, 1); }}"
RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


class Editor:
    def __init__(self, pipe, desktop, renderer, in_file):
        self._pipe, self._desktop, self._in_file, self._saves = pipe, desktop, in_file, 0
        self._named = renderer == "Named"
        pipe.write(PIPELINE.format(renderer) + 'file = "shader.glsl"' * self._named)
        self.save("1, 0, 0")
        with (pipe.folder / "said").open("w") as said:
            self.run = pipe.start("run", "p.toml", "--watch", stderr=said)
        self.shows(RED)

    def save(self, color):
        """The node's module is saved too, unless a setting names the shader's file."""
        self._saves += 1
        (self._pipe.folder / "shader.glsl").write_text(SHADER.format(color))
        if self._named and self._saves > 1:
            return
        source = 'Path("shader.glsl").read_text()' if self._in_file else repr(SHADER.format(color))
        ending = f"\ndef shader():\n    return {source}\n" + "#" * self._saves
        (self._pipe.folder / "mine.py").write_text(IMPORTS + RENDERERS + ending)

    def breaks(self, name):
        self.save(name)
        eventually(lambda: any(name in line for line in self._pipe.lines("said")))

    def shows(self, color):
        """In one window, and no other is left."""
        eventually(
            lambda: (
                (self._desktop.screenshot() == np.array(color)).all(axis=2).sum() == 200 * 100
                and len(self.windows()) == 1
            )
        )

    def windows(self):
        return self._desktop.xdotool("search", "--name", "under test").split()


@pytest.mark.parametrize(
    ("renderer", "in_file", "meanwhile"),
    [
        ("Named", True, BLUE),
        ("InDraw", True, BLUE),
        ("InLastPass", True, BLUE),
        ("InDraw", False, RED),  # the old module still has the old shader
    ],
)
def test_there_is_a_window_throughout_and_the_mended_shader_is_drawn(
    pipe, desktop, renderer, in_file, meanwhile
):
    editor = Editor(pipe, desktop, renderer, in_file)
    for slip in ("first_slip", "second_slip"):
        editor.breaks(slip)
        editor.shows(meanwhile)
    editor.save("0, 1, 0")
    editor.shows(GREEN)


def test_escape_ends_a_run_that_waits_for_its_shader(pipe, desktop):
    editor = Editor(pipe, desktop, "InStart", in_file=True)
    editor.breaks("a_slip")
    editor.shows(BLUE)
    desktop.xdotool("windowfocus", "--sync", *editor.windows(), "key", "Escape")
    assert editor.run.wait() == 0
