# cython: cdivision=True
"""One tick of the proxy's movement, and the spring that results."""

from sensepipe_plugins.haptics._bodies cimport Body, to_body
from sensepipe_plugins.haptics._bumps cimport Bump, Mapping, bump_at
from sensepipe_plugins.haptics._contacts cimport (
    Contact, Contacts, bearing_normal, material_felt, nearest_for_tip,
)
from sensepipe_plugins.haptics._enclosure cimport classify, drop_untracked
from sensepipe_plugins.haptics._mesh cimport Corners, cast, corners_of
from sensepipe_plugins.haptics._pinch cimport review_pinch
from sensepipe_plugins.haptics._proxy cimport LEAST_RADIUS, Proxy, slide, sweep_scene
from sensepipe_plugins.haptics._seams cimport cross_seam
from sensepipe_plugins.haptics._sweep cimport Hit, away_from, shaded
from sensepipe_plugins.haptics._vectors cimport (
    Vec, along, clamped, length, minus, plus, rotated, same, times, unit, unrotated, zero,
)

cdef enum:
    RECLASSIFY_AFTER = 32  # ticks, when being inside or outside is classified again
    LEAVING = 32  # ticks after passing through a surface, in each of which it is classified
    STICKS_AFTER = 20  # ticks within a CREEP, so that it sticks below 5 mm/s

cdef double CREEP = 0.0001
cdef double FARTHEST_REACH = 16 * LEAST_RADIUS  # of a point, past the ball and into a sharp corner


cdef inline bint needs_classifying(const Proxy* proxy, const Body* body) noexcept nogil:
    cdef bint may_change = body.passable or (body.shape.mesh.has_rims and not body.self_pinched)
    return may_change and proxy.ticks - body.classified_at >= RECLASSIFY_AFTER


cdef Touch follow(Proxy* proxy, Vec tip) noexcept nogil:
    """One tick's movement."""
    cdef Body* body
    cdef Vec start = proxy.centre, delta
    cdef double t
    cdef int index
    proxy.ticks += 1
    proxy.tip = tip
    drop_untracked(proxy)
    for index in range(proxy.tracked_count):
        body = proxy.tracked[index]
        if body.yielded or body.self_pinched:
            review_pinch(proxy, body)
        if body.passable:
            delta = unrotated(body.orientation, minus(tip, start))
            if cast(&body.shape, to_body(body, start), delta, &t) >= 0:
                body.crossed_at = proxy.ticks
            if proxy.ticks - body.crossed_at < LEAVING or needs_classifying(proxy, body):
                classify(proxy, body, True, False)
    cdef Vec allowed = slide(proxy, tip, True)
    for index in range(proxy.contacts.count):
        body = proxy.contacts.items[index].body
        if needs_classifying(proxy, body) and classify(proxy, body, False, False):
            allowed = slide(proxy, tip, True)
            break
    allowed = cross_seam(proxy, tip, allowed)
    review_sticking(proxy, minus(proxy.centre, start))
    proxy.normal = bearing_normal(&proxy.contacts, NULL)
    return touch_from(proxy, tip, allowed)


cdef inline void review_sticking(Proxy* proxy, Vec step) noexcept nogil:
    """Karnopp's model: a band of speeds counts as rest, as an encoder's steps come one by one."""
    proxy.crept = plus(proxy.crept, step)
    if length(proxy.crept) > CREEP:
        proxy.crept, proxy.slid_at = zero(), proxy.ticks
    proxy.is_stuck = proxy.ticks - proxy.slid_at >= STICKS_AFTER


cdef Vec reach_from_ball(Proxy* proxy, Vec delta) noexcept nogil:
    """How far along `delta` the tip can go from the ball's centre. Within it, all is clear."""
    cdef Hit hit
    if length(delta) <= LEAST_RADIUS and proxy.contacts.count < 2:
        return plus(proxy.centre, delta)
    delta = clamped(delta, FARTHEST_REACH)
    sweep_scene(proxy, delta, zero(), True, &hit)
    return along(proxy.centre, delta, hit.t)


cdef Touch touch_from(Proxy* proxy, Vec tip, Vec allowed) noexcept nogil:
    """Place the spring's end. `allowed` is where the ball's planes would let the ball go."""
    cdef Contacts felt
    cdef Vec rest = nearest_for_tip(&proxy.contacts, tip, proxy.centre, &felt)
    if same(rest, tip) and length(minus(allowed, proxy.centre)) < LEAST_RADIUS:
        proxy.position = tip
    elif same(rest, allowed):
        proxy.position = proxy.centre
    else:
        proxy.position = reach_from_ball(proxy, minus(rest, allowed))
    cdef Touch touch = Touch(minus(proxy.position, tip), material_felt(&felt), 0, zero())
    shade(proxy, &felt, minus(rest, tip), &touch)
    return touch


cdef void shade(const Proxy* proxy, const Contacts* felt, Vec push, Touch* touch) noexcept nogil:
    """Turn the part of the stretch that is not friction's toward the normal that is drawn."""
    cdef Vec smooth = zero(), sharp = zero()
    cdef double depth = length(push)
    cdef const Contact* contact
    cdef Bump bump
    cdef int index
    for index in range(felt.count):
        contact = &felt.items[index]
        if contact.load > 0:
            bump = normal_felt(proxy, contact, depth)
            smooth = along(smooth, rotated(contact.body.orientation, bump.normal), contact.load)
            sharp = along(sharp, rotated(contact.body.orientation, bump.sharp_normal), contact.load)
            touch.ripple += contact.load * bump.ripple
    touch.stretch = along(minus(touch.stretch, push), unit(smooth), depth)
    touch.blurred = times(minus(unit(sharp), unit(smooth)), depth)


cdef Bump normal_felt(const Proxy* proxy, const Contact* contact, double depth) noexcept nogil:
    """In the body's frame."""
    cdef const Body* body = contact.body
    cdef const Mapping* mappings = body.shape.mesh.mappings
    cdef Vec centre = to_body(body, proxy.centre)
    cdef Vec normal = unrotated(body.orientation, contact.plane.normal)
    if proxy.shading:
        normal = shaded(&body.shape, contact.triangle, centre, normal)
    if not (mappings and mappings[contact.triangle].levels):
        return Bump(normal, normal, 0)
    cdef Corners triangle = corners_of(&body.shape, contact.triangle)
    cdef Vec point = minus(centre, away_from(&triangle, centre))
    return bump_at(
        &mappings[contact.triangle], point, body.shape.scale, normal, body.material.bumps, depth
    )
