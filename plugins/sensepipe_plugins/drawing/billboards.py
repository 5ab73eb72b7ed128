"""Draws a scene's text, pictures and videos.

Each line of text is a texture, drawn from the font's outlines at about the size that it has on
the screen, and drawn again when that size has doubled or halved. So only lines that are in view
cost anything, and the shader is one lookup.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import moderngl
import numpy as np

from sensepipe import BadFile, Picture, Text, Video, View, rgb
from sensepipe.assets import file_stamp
from sensepipe.geometry import Floats
from sensepipe_plugins.drawing import billboard_frames as frames
from sensepipe_plugins.drawing.billboard_textures import BillboardTextures, Sprite
from sensepipe_plugins.drawing.programs import program, set_uniforms

if TYPE_CHECKING:
    from sensepipe_plugins.drawing.text.shaping import Box, Line
    from sensepipe_plugins.drawing.text.typesetter import Typesetter

_BACKING_OPACITY = 0.6
_SMALLEST_EM, _OVERSAMPLING = 8, 1.25
# So that a picture may lie exactly on a wall, and words exactly on the picture.
_PICTURE_OFFSET, _TEXT_OFFSET = (-1.0, -2.0), (-2.0, -4.0)


class Billboard(NamedTuple):
    thing: Text | Picture | Video
    position: Floats
    """In the room, or on the picture."""
    orientation: Floats
    pixels: Hashable
    """A key for those of a `Picture`."""

    @staticmethod
    def of(thing: Text | Picture | Video, position: Floats, orientation: Floats) -> "Billboard":
        pixels = thing.pixels if isinstance(thing, Picture) else None
        key = None if pixels is None else (pixels.shape, pixels.tobytes())
        return Billboard(thing, position, orientation, key)


class _Quad(NamedTuple):
    """A picture, a line of text or a plate."""

    owner: int
    place: tuple[float, float, float]
    """The origin of its `box` on the billboard, and the length there of the box's unit."""
    box: "Box"
    content: "Sprite | Line | None"
    color: tuple[float, ...] = (0, 0, 0, 0)
    """Premultiplied."""


class BillboardDrawer:
    """With `follows_files`, a file is loaded again when it is saved, and a bad one is only told."""

    def __init__(
        self, ctx: moderngl.Context, say: Callable[[str], None], follows_files: bool
    ) -> None:
        self._ctx, self._say, self._follows_files = ctx, say, follows_files
        self._textures = BillboardTextures(ctx, self._say_once)
        self._arrays: dict[tuple[str, ...], moderngl.VertexArray] = {}
        self._said: set[str] = set()
        self._bad_files: set[Hashable] = set()
        self._now, self._waits = math.nan, True

    def draw(self, billboards: Sequence[Billboard], view: View, now: float, waits: bool) -> None:
        """Overlays come last, and later ones cover earlier.

        Unless it `waits`, what another thread has not made ready in time is late.
        """
        if now != self._now:
            self._now, self._waits = now, waits
            self._textures.next_frame()
            if "_typesetter" in vars(self):
                self._typesetter.next_frame(waits)
        placed = [b for b in billboards if math.isfinite(b.position[0]) and 0 < b.thing.size < 1e9]
        ctx = self._ctx
        ctx.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        if in_room := [each for each in placed if not each.thing.overlay]:
            self._draw_in_room(in_room, view)
        if overlays := [each for each in placed if each.thing.overlay]:
            self._draw_overlays(overlays, view)
        ctx.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA

    def close(self) -> None:
        self._textures.close_videos()

    def _draw_in_room(self, billboards: list[Billboard], view: View) -> None:
        """What is opaque comes first and hides the rest, which is blended from far to near."""
        to_clip = view.projection @ view.view @ frames.room_frames(*_places(billboards), view)
        far_to_near = np.argsort(-to_clip[:, 3, 2], kind="stable").tolist()
        quads = [quad for n in far_to_near for quad in self._quads(n, billboards[n], None)]
        shown, ctx = list(self._in_view(quads, to_clip, False)), self._ctx
        ctx.enable_only(moderngl.DEPTH_TEST)
        ctx.polygon_offset = _PICTURE_OFFSET
        for quad, frame, sprite, defines in shown:
            if isinstance(quad.content, Sprite):
                self._render(quad, frame, sprite, defines + ("CUTOUT",) * _has_alpha(sprite))
        ctx.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
        ctx.fbo.depth_mask = False
        for quad, frame, sprite, defines in shown:
            if not (is_picture := isinstance(quad.content, Sprite)) or _has_alpha(sprite):
                ctx.polygon_offset = _PICTURE_OFFSET if is_picture else _TEXT_OFFSET
                self._render(quad, frame, sprite, defines)
        ctx.fbo.depth_mask, ctx.polygon_offset = True, (0.0, 0.0)

    def _draw_overlays(self, billboards: list[Billboard], view: View) -> None:
        aspect = frames.overlay_aspect(view, self._ctx.viewport[2:])
        own = frames.overlay_frames(*_places(billboards), aspect)
        quads: list[_Quad] = []
        for index, (x, y) in enumerate(own[:, :2, 2].tolist()):
            edges = (-aspect / 2 - x, -0.5 - y, aspect / 2 - x, 0.5 - y)
            is_turned = own[index, 0, 0] < 1
            quads += self._quads(index, billboards[index], None if is_turned else edges)
        self._ctx.enable_only(moderngl.BLEND)
        to_clip = frames.overlay_to_clip(view, aspect) @ own
        for each in self._in_view(quads, to_clip, view.eye is None and view.panel is None):
            self._render(*each)

    def _quads(self, owner: int, billboard: Billboard, edges: "Box | None") -> list[_Quad]:
        thing = billboard.thing
        file = thing.font if isinstance(thing, Text) else thing.file
        stamp = file_stamp(file) if file and self._follows_files else None
        if (file, stamp) in self._bad_files:
            return []
        try:
            if isinstance(thing, Text):
                return self._quads_of_text(owner, thing, stamp, edges)
            if isinstance(thing, Video):
                sprite = self._textures.of_video(thing, stamp, self._now, self._waits)
            elif thing.pixels is None:
                sprite = self._textures.of_file(str(file), stamp)
            else:
                sprite = self._textures.of_pixels(billboard.pixels, thing.pixels)
        except BadFile as error:
            if not self._follows_files:
                raise
            self._bad_files.add((file, stamp))  # it may be only half saved
            self._say_once(str(error))
            return []
        return [_Quad(owner, (0, 0, thing.size), sprite.box, sprite)] if sprite else []

    def _quads_of_text(
        self, owner: int, text: Text, stamp: object, edges: "Box | None"
    ) -> list[_Quad]:
        if (block := self._typesetter.block(text, stamp, edges)) is None:
            return []
        ink = (*rgb(text.color), 1)
        quads = [
            _Quad(owner, (x, y, block.em), line.ink, line, ink)
            for line, x, y in block.lines
            if line.ink
        ]
        if text.backing is None:
            return quads
        backing = tuple(_BACKING_OPACITY * each for each in (*rgb(text.backing), 1))
        return [_Quad(owner, (0, 0, 1), block.plate, None, backing), *quads]

    def _in_view(
        self, quads: list[_Quad], to_clip: Floats, is_flat: bool
    ) -> Iterator[tuple[_Quad, Floats, Sprite, tuple[str, ...]]]:
        """Each with its frame in clip space, its textures, and the features of its shader."""
        if not quads:
            return
        owners, places, boxes = (np.array([quad[n] for quad in quads]) for n in range(3))
        own = np.zeros((len(quads), 3, 3))
        own[:, :2, 2], own[:, 2, 2] = places[:, :2], 1
        own[:, 0, 0] = own[:, 1, 1] = places[:, 2]
        own, viewport = to_clip[owners] @ own, self._ctx.viewport[2:]
        scales = frames.pixels_per_unit(own, boxes, viewport).tolist()
        for index in frames.in_view(own, boxes):
            quad, frame = quads[index], own[index]
            if quad.content is None:
                yield quad, frame, Sprite(quad.box), ()
            elif isinstance(quad.content, Sprite):
                yield quad, frame, quad.content, ("PICTURE",)
            else:
                is_level = is_flat and frame[1, 0] == 0
                yield (
                    quad,
                    frame,
                    *self._of_line(quad.content, quad.box, frame, scales[index], is_level),
                )

    def _of_line(
        self, line: "Line", ink: "Box", frame: Floats, em: float, is_level: bool
    ) -> tuple[Sprite, tuple[str, ...]]:
        """A level line of an overlay is drawn pixel for pixel, for which its `frame` is nudged."""
        largest = self._textures.largest_em(ink)
        if is_level:
            half = np.array(self._ctx.viewport[2:]) / 2
            em = round(abs(frame[1, 1]) * half[1], 6)
        if is_exact := is_level and 1 <= em <= largest:
            frame[:2, 2] = np.rint((frame[:2, 2] + 1) * half) / half - 1
            drawn = em
        else:
            drawn = min(2 ** math.ceil(math.log2(max(em * _OVERSAMPLING, _SMALLEST_EM))), largest)
        sprite = self._textures.of_line(line, ink, drawn, not is_exact)
        features = {"TEXT": True, "EMOJI": sprite.colors is not None, "MAGNIFIED": drawn < em}
        return sprite, tuple(name for name, is_on in features.items() if is_on)

    def _render(self, quad: _Quad, frame: Floats, sprite: Sprite, defines: tuple[str, ...]) -> None:
        if (array := self._arrays.get(defines)) is None:
            shader = program(self._ctx, "billboard", "billboard", *defines)
            set_uniforms(shader, coverage=0, colors=1)
            array = self._arrays[defines] = self._ctx.vertex_array(shader, [])
        for unit, texture in enumerate(sprite[1:]):
            if texture:
                texture.use(unit)
        set_uniforms(array.program, frame=frame, box=sprite.box, color=quad.color)
        array.render(moderngl.TRIANGLE_STRIP, vertices=4)

    @cached_property
    def _typesetter(self) -> "Typesetter":
        from sensepipe_plugins.drawing.text.typesetter import Typesetter  # pictures need no fonts

        typesetter = Typesetter(self._say_once)
        typesetter.next_frame(self._waits)
        return typesetter

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._say(text)


def _places(billboards: list[Billboard]) -> tuple[Floats, Floats, list[str]]:
    things, positions, orientations, _ = zip(*billboards, strict=True)
    return np.array(positions), np.array(orientations), [str(thing.facing) for thing in things]


def _has_alpha(picture: Sprite) -> bool:
    return picture.colors is not None and picture.colors.components == 4
