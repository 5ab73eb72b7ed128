"""Meshes and pictures: loading, making and encoding them. Any plugin may use this library."""

from sensepipe.assets.baking import vertex_colors
from sensepipe.assets.clips import Clip
from sensepipe.assets.fonts import (
    Font,
    InstalledFonts,
    default_font,
    installed_fonts,
    is_font_file,
    load_font,
)
from sensepipe.assets.humanoid import bone_words, listed_bones, match_bones
from sensepipe.assets.loading import Shape, file_stamp, load_surface
from sensepipe.assets.materials import Material, Texture
from sensepipe.assets.panoramas import Panorama, load_panorama
from sensepipe.assets.picture_files import is_still_picture, load_picture
from sensepipe.assets.pictures import compress_picture, depth_colors
from sensepipe.assets.playback import find_clip, seconds_played, time_in_clip
from sensepipe.assets.pose_bounds import PoseBounds
from sensepipe.assets.rig import AnimationRig, Morphs, RigPose, Skin
from sensepipe.assets.scenery import merged, tree
from sensepipe.assets.shader_files import SHADER_SUFFIXES, ShaderSource, load_shader
from sensepipe.assets.shader_interface import ShaderInterface, ShaderUse, shader_problems
from sensepipe.assets.shapes import grid_triangles
from sensepipe.assets.sounds import Samples, load_sound
from sensepipe.assets.surface import (
    PLAIN_GREY,
    LinePart,
    Part,
    PointPart,
    Surface,
    linear,
    model_matrix,
    srgb,
)
from sensepipe.assets.videos import VideoFile, VideoFrame

__all__ = [
    "PLAIN_GREY",
    "SHADER_SUFFIXES",
    "AnimationRig",
    "Clip",
    "Font",
    "InstalledFonts",
    "LinePart",
    "Material",
    "Morphs",
    "Panorama",
    "Part",
    "PointPart",
    "PoseBounds",
    "RigPose",
    "Samples",
    "ShaderInterface",
    "ShaderSource",
    "ShaderUse",
    "Shape",
    "Skin",
    "Surface",
    "Texture",
    "VideoFile",
    "VideoFrame",
    "bone_words",
    "compress_picture",
    "default_font",
    "depth_colors",
    "file_stamp",
    "find_clip",
    "grid_triangles",
    "installed_fonts",
    "is_font_file",
    "is_still_picture",
    "linear",
    "listed_bones",
    "load_font",
    "load_panorama",
    "load_picture",
    "load_shader",
    "load_sound",
    "load_surface",
    "match_bones",
    "merged",
    "model_matrix",
    "seconds_played",
    "shader_problems",
    "srgb",
    "time_in_clip",
    "tree",
    "vertex_colors",
]
