"""Reads glTF 2.0."""

from sensepipe.assets.gltf.reader import read_gltf

__all__ = ["read_gltf"]
