# cython: cdivision=True
"""Keeps the proxy on its side of each surface, when the scene changes between two ticks."""

from libc.string cimport memset

from sensepipe_plugins.haptics._bodies cimport Body, BodySet, has_same_shape, is_unchanged, to_body
from sensepipe_plugins.haptics._broadphase cimport Neighbors, find_neighbors
from sensepipe_plugins.haptics._contacts cimport Contacts, bearing_normal
from sensepipe_plugins.haptics._enclosure cimport classify, reset_tracked, track
from sensepipe_plugins.haptics._matching cimport Pair, Pairs, match_bodies
from sensepipe_plugins.haptics._pinch cimport push_ball
from sensepipe_plugins.haptics._proxy cimport (
    FARTHEST_CARRY, Probe, Proxy, ball_radius, search_radius, sweep_body,
)
from sensepipe_plugins.haptics._reshape cimport (
    expire_missing, remember_missing, restore_missing, restore_side, take_probe,
)
from sensepipe_plugins.haptics._sweep cimport Hit
from sensepipe_plugins.haptics._vectors cimport (
    Quat, Vec, along, length, minus, same, unrotated, zero,
)

cdef enum:
    NEVER = -1000000  # as the tick at which a body was classified


cdef void replace_scene(Proxy* proxy, const BodySet* scene) noexcept nogil:
    """Put the proxy among new bodies. Those of the old scene alone are not read after this."""
    cdef Pairs pairs
    cdef int index
    if proxy.crowded or not pair_neighbors(proxy, scene, &pairs):
        reset_tracked(proxy)
        proxy.crowded, pairs.count = True, 0
    for index in range(proxy.tracked_count):
        proxy.tracked[index].tracked = False
    cdef Contacts touched = proxy.contacts
    proxy.scene, proxy.tracked_count, proxy.contacts.count = scene, 0, 0
    memset(proxy.cached, 0, sizeof(proxy.cached))
    expire_missing(proxy)
    apply_changes(proxy, &pairs, &touched)
    for index in range(pairs.count):
        if pairs.items[index].new:
            track(proxy, pairs.items[index].new)


cdef bint pair_neighbors(const Proxy* proxy, const BodySet* scene, Pairs* pairs) noexcept nogil:
    """The bodies whose change may matter to the proxy. False if they are too many."""
    cdef Neighbors olds, news
    cdef double radius = search_radius(proxy), reach = radius + FARTHEST_CARRY
    cdef int index
    if not (
        find_neighbors(proxy.scene, proxy.centre, 1.05 * radius, reach, &olds)
        and find_neighbors(scene, proxy.centre, 1.05 * radius, reach, &news)
    ):
        return False
    for index in range(proxy.tracked_count):
        olds.bodies[olds.count + index] = proxy.tracked[index]
    olds.count += proxy.tracked_count
    match_bodies(proxy.scene, &olds, scene, &news, pairs)
    return True


cdef void apply_changes(Proxy* proxy, const Pairs* pairs, const Contacts* touched) noexcept nogil:
    cdef Vec before = proxy.centre, normal
    cdef Probe probe
    cdef Pair pair
    cdef int index, turn
    for index in range(pairs.count):
        pair = pairs.items[index]
        if pair.new == NULL and not pair.old.passable:
            if take_probe(proxy, pair.old, before, bearing_normal(touched, pair.old), &probe):
                remember_missing(proxy, &probe)
        elif pair.new and pair.new != pair.old:  # a set that has not changed is in both scenes
            inherit(pair.new, pair.old)
    for turn in range(2):  # first those that are touched, as they have the ball's place
        for index in range(pairs.count):
            pair = pairs.items[index]
            if pair.new and pair.new.classified_at == NEVER:
                normal = bearing_normal(touched, pair.old) if pair.old else zero()
                if turn or not same(normal, zero()):
                    reconcile(proxy, pair.new, pair.old, before, normal)


cdef void inherit(Body* body, Body* old) noexcept nogil:
    """A body that has changed is passed through, until the proxy has been put right with it."""
    body.passable, body.classified_at, body.crossed_at = True, NEVER, NEVER
    if old:
        body.walled_in, body.crossed_at = old.walled_in, old.crossed_at
        body.yielded, body.outward = old.yielded, old.outward
        if is_unchanged(body, old):
            body.passable, body.classified_at = old.passable, old.classified_at
            body.self_pinched = old.self_pinched


cdef void reconcile(Proxy* proxy, Body* body, Body* old, Vec before, Vec normal) noexcept nogil:
    """Put the proxy right with a new or changed body. `normal` is of its contact, or zero."""
    cdef bint was_felt = old and not old.passable, followed = False
    cdef Probe probe
    if was_felt and has_same_shape(body, old):
        followed = carry(proxy, body, old, before, normal)
    if not followed and not body.yielded:
        followed = restore_missing(proxy, body, old == NULL)
    if not followed and was_felt and take_probe(proxy, old, before, normal, &probe):
        followed = restore_side(proxy, body, &probe)
        if not followed:
            remember_missing(proxy, &probe)
    if body.self_pinched and not body.yielded:
        body.passable, body.classified_at = False, proxy.ticks
    else:
        body.walled_in &= not followed
        classify(proxy, body, body.yielded or (old and old.passable and not followed), not followed)


cdef bint carry(Proxy* proxy, Body* body, Body* old, Vec before, Vec normal) noexcept nogil:
    """Let a body that has moved push the proxy. False if it has leapt.

    The proxy is put where it was as the body sees it, which is certainly on the right side, and
    is swept back from there.
    """
    cdef Vec start = to_body(old, before), delta = minus(to_body(body, proxy.centre), start)
    if length(minus(start, to_body(body, before))) > FARTHEST_CARRY:
        return False
    cdef Hit hit
    hit.t = 1
    if not same(normal, zero()):  # friction takes a proxy along with what it touches
        push_ball(proxy, body, start, unrotated(old.orientation, normal))
    elif sweep_body(proxy, body, start, delta, ball_radius(proxy, body), zero(), &hit):
        push_ball(proxy, body, along(start, delta, hit.t), hit.plane.normal)
    return True


cdef void move_body(
    Proxy* proxy, Body* body, Vec position, Quat orientation, const Contacts* touched
) noexcept nogil:
    """Move one body within its scene. With NULL for the last tick's contacts, it appears there."""
    cdef Body old = body[0]
    cdef bint followed = False
    body.position, body.orientation = position, orientation
    if touched and not old.passable:
        body.passable = True
        followed = carry(proxy, body, &old, proxy.centre, bearing_normal(touched, body))
    elif not touched:
        proxy.contacts.count = 0
    if followed and not body.yielded:
        body.passable = False
    elif not body.held:
        classify(proxy, body, True, not (followed or old.passable))


cdef void place(Proxy* proxy, Vec tip) noexcept nogil:
    """Put the proxy at the tip, as if everything had just appeared."""
    cdef Neighbors near
    cdef double radius = search_radius(proxy)
    cdef int index
    proxy.position = proxy.centre = proxy.tip = tip
    proxy.normal, proxy.contacts.count, proxy.missing_count = zero(), 0, 0
    reset_tracked(proxy)
    proxy.crowded = not find_neighbors(proxy.scene, tip, radius, radius, &near)
    if not proxy.crowded:
        for index in range(near.count):
            classify(proxy, near.bodies[index], False, True)
