# What other modules may use of matching.pyx.

from sensepipe_plugins.haptics._bodies cimport Body, BodySet
from sensepipe_plugins.haptics._broadphase cimport MOST_NEIGHBORS, Neighbors


cdef struct Pair:
    Body* old  # NULL for one that has appeared
    Body* new  # NULL for one that has gone


cdef struct Pairs:
    int count
    Pair items[2 * MOST_NEIGHBORS]


cdef void match_bodies(
    const BodySet* old_scene,
    const Neighbors* olds,
    const BodySet* new_scene,
    const Neighbors* news,
    Pairs* pairs,
) noexcept nogil
