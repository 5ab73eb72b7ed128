"""What a surface looks like: glTF's metallic-roughness model, to which every format is brought."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats

Wrap = Literal["repeat", "mirror", "clamp"]
"""What a texture shows beyond its edges."""
Textures = bool | Literal["normal"]
"""Which of a file's pictures are decoded: all, none, or its normal maps."""
Filter = Literal["nearest", "linear"]
"""Whether a texture gives its nearest pixel, or blends those around."""


@dataclass(frozen=True, eq=False)
class Texture:
    """A picture, and how a part reads it. Textures of one picture share one `pixels` array."""

    pixels: NDArray[np.uint8]
    """Rows from the top, of 3 channels or, with opacity, of 4."""
    uv_set: int = 0
    """Which of the part's `uvs` it is read at."""
    transform: Floats | None = None
    """2 by 3: it is read at `transform @ (u, v, 1)`, where v runs up the picture."""
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
    """Along u, and along v."""
    magnify: Filter = "linear"
    """Between pixels, seen from close by."""
    minify: Filter = "linear"
    """Between pixels, seen from afar."""
    mipmap: Filter | None = "linear"
    """Between mipmap levels. None uses no mipmaps."""


@dataclass(frozen=True, eq=False)
class Material:
    """Each number multiplies its texture. Colours are linear, and colour textures are sRGB."""

    color: tuple[float, float, float] = (1, 1, 1)
    """The base colour, which also multiplies the part's vertex colours."""
    opacity: float = 1
    """It counts only where `alpha_mode` is not "opaque"."""
    color_texture: Texture | None = None
    """The base colour, and perhaps opacity."""
    metallic: float = 0
    """From 0, for paint, plastic or clay, to 1, for bare metal."""
    roughness: float | None = None
    """From 0, a mirror, to 1. None is for a file that does not say, which is shaded plainly."""
    metallic_roughness_texture: Texture | None = None
    """Roughness in green, and metalness in blue."""
    normal_texture: Texture | None = None
    """In tangent space, with green up the picture."""
    normal_scale: float = 1
    """Of the normal map's slopes."""
    occlusion_texture: Texture | None = None
    """In red: how much of the environment's light arrives."""
    occlusion_strength: float = 1
    """From 0, which ignores the occlusion map, to 1."""
    emissive: tuple[float, float, float] = (0, 0, 0)
    """The light that it gives off, which may pass 1."""
    emissive_texture: Texture | None = None
    """Where it gives that light off."""
    alpha_mode: Literal["opaque", "mask", "blend"] = "opaque"
    """Whether opacity is ignored, cuts holes, or blends."""
    alpha_cutoff: float = 0.5
    """The opacity below which a mask cuts."""
    lit: bool = True
    """False shows the base colour as it is."""
    double_sided: bool = True
    """False leaves out the triangles that are seen from behind."""
