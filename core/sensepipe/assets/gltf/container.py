"""From a .gltf or .glb file's bytes to its JSON, if its version and extensions allow."""

import codecs
import struct
from typing import TypeVar

import msgspec

from sensepipe.assets.gltf.schema import Gltf, Header

SUPPORTED = frozenset(
    {
        "EXT_mesh_gpu_instancing",
        "EXT_meshopt_compression",
        "EXT_texture_webp",
        "KHR_draco_mesh_compression",
        "KHR_lights_punctual",
        "KHR_materials_emissive_strength",
        "KHR_materials_pbrSpecularGlossiness",
        "KHR_materials_unlit",
        "KHR_mesh_quantization",
        "KHR_meshopt_compression",
        "KHR_node_visibility",
        "KHR_texture_transform",
    }
)
_SAME_LOOK_WITHOUT = frozenset(
    {
        "EXT_instance_features",
        "EXT_mesh_features",
        "EXT_structural_metadata",
        "EXT_texture_avif",
        "KHR_texture_basisu",
        "KHR_xmp",
        "KHR_xmp_json_ld",
        "MSFT_lod",
        "MSFT_texture_dds",
    }
)
"""They hold metadata, or another copy of what the file also holds plainly."""
T = TypeVar("T")


def parse(data: bytes, remarks: list[str]) -> tuple[Gltf, memoryview | None]:
    """The JSON, and a GLB's binary chunk. Raises ValueError."""
    text, binary = _chunks(memoryview(data)) if data.startswith(b"glTF") else (data, None)
    text = bytes(text).removeprefix(codecs.BOM_UTF8).rstrip(b"\0")
    if not text.lstrip().startswith(b"{"):
        raise ValueError("it is neither a binary glTF file nor JSON in UTF-8")
    header = _decode(text, Header)
    if not str(header.asset.version).startswith("2"):
        raise ValueError(_old_version(header.asset.version))
    if lacking := sorted(set(header.extensions_required) - SUPPORTED):
        raise ValueError(
            f"it requires {_listed(lacking)}, which sensepipe does not read. "
            f"Export it without {'them' if lacking[1:] else 'that extension'}"
        )
    if ignored := sorted(set(header.extensions_used) - SUPPORTED - _SAME_LOOK_WITHOUT):
        remarks.append(f"It is shown without {_listed(ignored)}, which sensepipe does not read.")
    return _decode(text, Gltf), binary


def _chunks(data: memoryview) -> tuple[memoryview, memoryview | None]:
    if len(data) < 20:
        raise ValueError("it is cut short")
    version, length = struct.unpack_from("<2I", data, 4)
    if version != 2:
        raise ValueError(_old_version(version))
    chunks: dict[bytes, memoryview] = {}
    start = 12
    while start + 8 <= min(length, len(data)) and len(chunks) < 2:
        size, kind = struct.unpack_from("<I4s", data, start)
        start += 8 + size
        if start > len(data):
            raise ValueError("it is cut short: its header promises more than it holds")
        if kind in chunks or not (chunks or kind == b"JSON"):
            break
        chunks[kind] = data[start - size : start]
    if b"JSON" not in chunks:
        raise ValueError("it is damaged: it does not begin with its JSON")
    return chunks[b"JSON"], chunks.get(b"BIN\0")


def _decode(text: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=kind, strict=False)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ValueError(f"it is damaged or cut short ({error})") from None


def _old_version(version: object) -> str:
    return f"it is glTF {version}, and only glTF 2 is read"


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
