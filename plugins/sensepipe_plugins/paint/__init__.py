"""Painting a mesh's vertices with a stylus."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {"paint.studio": "sensepipe_plugins.paint.mesh_painter:MeshPainter"}
