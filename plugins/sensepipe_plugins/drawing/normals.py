"""Normals for meshes that bring none: smooth over curves, sharp at edges."""

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets import Part
from sensepipe.geometry import Floats

_SMOOTH_WITHIN = np.cos(np.radians(50))
_ROUNDS = 6


def with_normals(part: Part) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats | None]:
    """As `smooth_normals`, but keeping any that it has. A flat part's are left to the shader."""
    origin, triangles, normals = np.arange(len(part.vertices)), part.triangles, part.normals
    if normals is None:
        return (origin, triangles, None) if part.flat else smooth_normals(part.vertices, triangles)
    vertices = part.vertices
    if not (is_given := np.asarray(normals.any(axis=1))).all():
        origin, triangles, made = smooth_normals(part.vertices, triangles)
        normals = np.where(is_given[origin, None], normals[origin], made)
        vertices = vertices[origin]
    if part.material is None or part.material.double_sided:  # or the winding says which side shows
        triangles = wound_to_match(vertices, triangles, normals)
    return origin, triangles, normals


def smooth_normals(
    vertices: Floats, triangles: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """Split vertices along edges. Gives each new vertex's old one, new triangles, and normals.

    The faces at a point are gathered into sheets: each round, one face that is left takes in
    those that lie nearly flat with it.
    """
    a, b, c = np.moveaxis(vertices[triangles], 1, 0)
    areas = np.repeat(np.cross(b - a, c - a), 3, axis=0)
    facing = _unit(areas)
    corner_vertex = triangles.ravel()
    # STL repeats every vertex, and texture seams repeat some.
    _, point_of = np.unique(
        np.ascontiguousarray(vertices + 0.0).view("V24").ravel(), return_inverse=True
    )
    point = point_of[corner_vertex]
    sheet = np.arange(len(point))  # the corner that leads each corner's sheet
    left = np.flatnonzero(facing.any(axis=1))
    for _ in range(_ROUNDS):
        leader = np.empty(len(vertices), np.intp)
        leader[point[left]] = left
        leaders = leader[point[left]]
        joins = np.einsum("ij,ij->i", facing[left], facing[leaders]) > _SMOOTH_WITHIN
        sheet[left[joins]] = leaders[joins]
        left = left[~joins]
    sums = np.zeros_like(areas)
    np.add.at(sums, sheet, areas)
    _, first, corners = np.unique(
        sheet * len(vertices) + corner_vertex, return_index=True, return_inverse=True
    )
    return corner_vertex[first], corners.reshape(-1, 3), _unit(sums[sheet[first]])


def wound_to_match(
    vertices: Floats, triangles: NDArray[np.intp], normals: Floats
) -> NDArray[np.intp]:
    """The triangles, each anticlockwise when seen from the side that its normals are on."""
    a, b, c = vertices.take(triangles.T, axis=0)
    backward = np.einsum("ti,tci->t", np.cross(b - a, c - a), normals.take(triangles, axis=0)) < 0
    return np.where(backward[:, None], triangles[:, ::-1], triangles)


def _unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))
