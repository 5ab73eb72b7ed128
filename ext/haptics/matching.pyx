# cython: cdivision=True
"""Says which solid near the proxy is which, before and after a change of scene.

A model is known by its name, and a copy by its row. But rows shift when one is taken out, so a
copy is first sought where it was, and, if the number of copies has changed, as near as may be.
"""

from libc.math cimport INFINITY

from sensepipe_plugins.haptics._bodies cimport LEVELS, Body, BodySet, is_unchanged
from sensepipe_plugins.haptics._broadphase cimport Neighbors, find_in
from sensepipe_plugins.haptics._vectors cimport Vec, dot, minus


cdef void match_bodies(
    const BodySet* old_scene,
    const Neighbors* olds,
    const BodySet* new_scene,
    const Neighbors* news,
    Pairs* pairs,
) noexcept nogil:
    """Each of `olds` and `news` comes to be in one pair."""
    cdef Body* body
    cdef Body* other
    cdef int index
    pairs.count = 0
    for index in range(news.count):
        body = news.bodies[index]
        other = find_in(old_scene, body)
        if body.copies != 0 and not (other != NULL and is_unchanged(body, other)):
            other = copy_in_place(body, olds, news)
        if other != NULL and body.copies != 0 and other.match == NULL:
            add_pair(pairs, other, body)
    for index in range(news.count):
        body = news.bodies[index]
        if not body.match:
            add_pair(pairs, unmatched(find_in(old_scene, body)), body)
    for index in range(olds.count):
        body = olds.bodies[index]
        if not body.match:
            add_pair(pairs, body, unmatched(find_in(new_scene, body)))
    for index in range(pairs.count):
        if pairs.items[index].old:
            pairs.items[index].old.match = NULL
        if pairs.items[index].new:
            pairs.items[index].new.match = NULL


cdef inline Body* unmatched(Body* body) noexcept nogil:
    return body if body and not body.match else NULL


cdef inline void add_pair(Pairs* pairs, Body* old, Body* new) noexcept nogil:
    pairs.items[pairs.count] = Pair(old, new)
    pairs.count += 1
    if old:
        old.match = new if new else old
    if new:
        new.match = old if old else new


cdef Body* copy_in_place(Body* body, const Neighbors* olds, const Neighbors* news) noexcept nogil:
    """The old copy that a new one is by its place rather than by its row, or NULL."""
    cdef Body* old = nearest_copy(body, olds)
    if old == NULL or is_unchanged(body, old):
        return old
    return old if old.copies != body.copies and nearest_copy(old, news) == body else NULL


cdef Body* nearest_copy(const Body* body, const Neighbors* others) noexcept nogil:
    """Of the same `Instances`."""
    cdef Body* nearest = NULL
    cdef Body* other
    cdef double least = INFINITY
    cdef Vec offset
    cdef int index
    for index in range(others.count):
        other = others.bodies[index]
        if other.copies and other.id - other.path[LEVELS - 1] == body.id - body.path[LEVELS - 1]:
            offset = minus(other.position, body.position)
            if dot(offset, offset) < least:
                nearest, least = other, dot(offset, offset)
    return nearest
