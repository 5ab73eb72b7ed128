"""The parts of glTF's JSON that are read, with the specification's names and defaults.

Numbered choices are ranges, as glTF allows 4.0 for 4, and a `Literal` would refuse that.
"""

from collections.abc import Sequence
from typing import Annotated, Literal, TypeVar

from msgspec import Meta, Struct, field

from sensepipe.assets.clips import Interpolation

Index = Annotated[int, Meta(ge=0, le=1 << 40)]
Triple = tuple[float, float, float]
Quadruple = tuple[float, float, float, float]
T = TypeVar("T")


def item(items: Sequence[T], index: int, kind: str) -> T:
    """Follow one of the file's references."""
    if index >= len(items):
        raise ValueError(f"it is damaged: it refers to {kind} {index}, which is not there")
    return items[index]


class Object(Struct, rename="camel", frozen=True, gc=False):
    pass


class Buffer(Object, frozen=True):
    uri: str | None = None


class Meshopt(Object, frozen=True):
    buffer: Index
    byte_length: Index
    byte_stride: Index
    count: Index
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    byte_offset: Index = 0
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"] = "NONE"


class ViewExtensions(Object, frozen=True):
    ext_meshopt: Meshopt | None = field(default=None, name="EXT_meshopt_compression")
    khr_meshopt: Meshopt | None = field(default=None, name="KHR_meshopt_compression")


class BufferView(Object, frozen=True):
    buffer: Index
    byte_length: Index
    byte_offset: Index = 0
    byte_stride: Index = 0
    extensions: ViewExtensions = ViewExtensions()


class SparseArray(Object, frozen=True):
    buffer_view: Index
    byte_offset: Index = 0
    component_type: Annotated[int, Meta(ge=5121, le=5125)] = 5125


class Sparse(Object, frozen=True):
    count: Index
    indices: SparseArray
    values: SparseArray


class Accessor(Object, frozen=True):
    component_type: Annotated[int, Meta(ge=5120, le=5126)]
    count: Index
    type: Literal["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]
    buffer_view: Index | None = None
    byte_offset: Index = 0
    normalized: bool = False
    sparse: Sparse | None = None


class Draco(Object, frozen=True):
    buffer_view: Index
    attributes: dict[str, Index]


class PrimitiveExtensions(Object, frozen=True):
    draco: Draco | None = field(default=None, name="KHR_draco_mesh_compression")


class Primitive(Object, frozen=True):
    attributes: dict[str, Index]
    indices: Index | None = None
    material: Index | None = None
    mode: Annotated[int, Meta(ge=0, le=6)] = 4
    targets: tuple[dict[str, Index], ...] = ()
    extensions: PrimitiveExtensions = PrimitiveExtensions()


class Mesh(Object, frozen=True):
    primitives: tuple[Primitive, ...] = ()
    weights: tuple[float, ...] = ()


class Image(Object, frozen=True):
    name: str = ""
    uri: str | None = None
    buffer_view: Index | None = None


class Sampler(Object, frozen=True):
    mag_filter: int = 9729
    min_filter: int = 9987
    wrap_s: int = 10497
    wrap_t: int = 10497


class Source(Object, frozen=True):
    source: Index | None = None


class TextureExtensions(Object, frozen=True):
    webp: Source = field(default=Source(), name="EXT_texture_webp")


class Texture(Object, frozen=True):
    sampler: Index | None = None
    source: Index | None = None
    extensions: TextureExtensions = TextureExtensions()


class TextureTransform(Object, frozen=True):
    offset: tuple[float, float] = (0, 0)
    rotation: float = 0
    scale: tuple[float, float] = (1, 1)
    tex_coord: Index | None = None


class TextureInfoExtensions(Object, frozen=True):
    transform: TextureTransform | None = field(default=None, name="KHR_texture_transform")


class TextureInfo(Object, frozen=True):
    index: Index
    tex_coord: Index = 0
    scale: float = 1
    strength: float = 1
    extensions: TextureInfoExtensions = TextureInfoExtensions()


class MetallicRoughness(Object, frozen=True):
    base_color_factor: Quadruple = (1, 1, 1, 1)
    base_color_texture: TextureInfo | None = None
    metallic_factor: float = 1
    roughness_factor: float = 1
    metallic_roughness_texture: TextureInfo | None = None


class SpecularGlossiness(Object, frozen=True):
    diffuse_factor: Quadruple = (1, 1, 1, 1)
    diffuse_texture: TextureInfo | None = None
    specular_factor: Triple = (1, 1, 1)
    glossiness_factor: float = 1
    specular_glossiness_texture: TextureInfo | None = None


class EmissiveStrength(Object, frozen=True):
    emissive_strength: float = 1


class MaterialExtensions(Object, frozen=True):
    unlit: Object | None = field(default=None, name="KHR_materials_unlit")
    glow: EmissiveStrength = field(
        default=EmissiveStrength(), name="KHR_materials_emissive_strength"
    )
    specular_glossiness: SpecularGlossiness | None = field(
        default=None, name="KHR_materials_pbrSpecularGlossiness"
    )


class Material(Object, frozen=True):
    name: str = ""
    pbr_metallic_roughness: MetallicRoughness = MetallicRoughness()
    normal_texture: TextureInfo | None = None
    occlusion_texture: TextureInfo | None = None
    emissive_texture: TextureInfo | None = None
    emissive_factor: Triple = (0, 0, 0)
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alpha_cutoff: float = 0.5
    double_sided: bool = False
    extensions: MaterialExtensions = MaterialExtensions()


class Instancing(Object, frozen=True):
    attributes: dict[str, Index]


class LightReference(Object, frozen=True):
    light: Index


class Visibility(Object, frozen=True):
    visible: bool = True


class NodeExtensions(Object, frozen=True):
    instancing: Instancing | None = field(default=None, name="EXT_mesh_gpu_instancing")
    light: LightReference | None = field(default=None, name="KHR_lights_punctual")
    visibility: Visibility = field(default=Visibility(), name="KHR_node_visibility")


class Node(Object, frozen=True):
    name: str = ""
    children: tuple[Index, ...] = ()
    matrix: Annotated[tuple[float, ...], Meta(min_length=16, max_length=16)] | None = None
    translation: Triple = (0, 0, 0)
    rotation: Quadruple = (0, 0, 0, 1)
    scale: Triple = (1, 1, 1)
    mesh: Index | None = None
    skin: Index | None = None
    weights: tuple[float, ...] = ()
    extensions: NodeExtensions = NodeExtensions()


class Scene(Object, frozen=True):
    nodes: tuple[Index, ...] = ()


class Skin(Object, frozen=True):
    joints: tuple[Index, ...]
    inverse_bind_matrices: Index | None = None


class Target(Object, frozen=True):
    path: str
    node: Index | None = None


class Channel(Object, frozen=True):
    sampler: Index
    target: Target


class AnimationSampler(Object, frozen=True):
    input: Index
    output: Index
    interpolation: Interpolation = "LINEAR"


class Animation(Object, frozen=True):
    name: str = ""
    channels: tuple[Channel, ...] = ()
    samplers: tuple[AnimationSampler, ...] = ()


class Spot(Object, frozen=True):
    inner_cone_angle: float = 0
    outer_cone_angle: float = 0.7853981633974483


class Light(Object, frozen=True):
    type: Literal["directional", "point", "spot"]
    color: Triple = (1, 1, 1)
    intensity: float = 1
    range: float | None = None
    spot: Spot = Spot()


class Lights(Object, frozen=True):
    lights: tuple[Light, ...] = ()


class RootExtensions(Object, frozen=True):
    punctual: Lights = field(default=Lights(), name="KHR_lights_punctual")


class Asset(Object, frozen=True):
    version: str | float = "2.0"


class Header(Object, frozen=True):
    """What says whether the rest can be understood."""

    asset: Asset
    extensions_used: tuple[str, ...] = ()
    extensions_required: tuple[str, ...] = ()


class Gltf(Object, frozen=True):
    accessors: tuple[Accessor, ...] = ()
    animations: tuple[Animation, ...] = ()
    buffers: tuple[Buffer, ...] = ()
    buffer_views: tuple[BufferView, ...] = ()
    images: tuple[Image, ...] = ()
    materials: tuple[Material, ...] = ()
    meshes: tuple[Mesh, ...] = ()
    nodes: tuple[Node, ...] = ()
    samplers: tuple[Sampler, ...] = ()
    scene: Index = 0
    scenes: tuple[Scene, ...] = ()
    skins: tuple[Skin, ...] = ()
    textures: tuple[Texture, ...] = ()
    extensions: RootExtensions = RootExtensions()
