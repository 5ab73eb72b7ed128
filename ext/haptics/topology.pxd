# What other modules may use of topology.pyx.

from sensepipe_plugins.haptics._mesh cimport Mesh

cdef object analyze(Mesh* mesh, vertices, int* corners, size_t count, cast_rays)
