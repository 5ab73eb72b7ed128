# cython: cdivision=True
"""One tick of the proxy's movement, and the spring that results."""

from sensepipe_plugins.haptics._bodies cimport Body, to_body
from sensepipe_plugins.haptics._contacts cimport (
    Contact, Contacts, bearing_normal, material_felt, nearest_for_tip,
)
from sensepipe_plugins.haptics._enclosure cimport classify, drop_untracked
from sensepipe_plugins.haptics._mesh cimport cast
from sensepipe_plugins.haptics._pinch cimport review_pinch
from sensepipe_plugins.haptics._proxy cimport LEAST_RADIUS, Proxy, slide, sweep_scene
from sensepipe_plugins.haptics._seams cimport cross_seam
from sensepipe_plugins.haptics._sweep cimport Hit, shaded
from sensepipe_plugins.haptics._vectors cimport (
    Vec, along, clamped, length, minus, plus, rotated, same, unit, unrotated, zero,
)

cdef enum:
    RECLASSIFY_AFTER = 32  # ticks, when being inside or outside is classified again
    LEAVING = 32  # ticks after passing through a surface, in each of which it is classified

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
    proxy.normal = bearing_normal(&proxy.contacts, NULL)
    return touch_from(proxy, tip, allowed)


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
    cdef Touch touch = Touch(minus(proxy.position, tip), material_felt(&felt))
    cdef Vec push = minus(rest, tip), smooth = zero(), normal, centre
    cdef const Contact* contact
    cdef const Body* body
    cdef int index
    if proxy.shading:
        for index in range(felt.count):
            contact, body = &felt.items[index], felt.items[index].body
            if contact.load > 0:
                centre = to_body(body, proxy.centre)
                normal = unrotated(body.orientation, contact.plane.normal)
                normal = shaded(&body.shape, contact.triangle, centre, normal)
                smooth = along(smooth, rotated(body.orientation, normal), contact.load)
        touch.stretch = along(minus(touch.stretch, push), unit(smooth), length(push))
    return touch
