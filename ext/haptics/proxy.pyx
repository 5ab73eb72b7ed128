# cython: cdivision=True
"""The proxy, or god object: a ball that follows the tip as closely as surfaces let it. A spring
joins the two.

Each round aims for the point nearest to the tip that the planes of contact allow, and sweeps
the ball there. If it hits something, that adds a plane. If it arrives, the planes are taken
afresh from their triangles, and those left behind are dropped. The ball moves only by sweeps,
so it crosses nothing however fast the tip is; and every round brings it nearer, so it cannot
cycle. At most three planes bear on the answer, but more are remembered on the way to it.

The ball is never so small that it fits a crack. For a smaller tip, the spring ends where that
would rest on the ball's planes, so a point still feels each surface just where it is.

Triangles are felt from both sides. A solid that the proxy finds itself inside, because it began
there or came in by a hole, is not felt at all until the proxy has left.
"""

from sensepipe_plugins.haptics._bodies cimport Body, to_body
from sensepipe_plugins.haptics._broadphase cimport BodySearch, begin_search, next_body
from sensepipe_plugins.haptics._contacts cimport (
    Contact, Contacts, add_contact, friction_reach, nearest_allowed, plane_in_room,
)
from sensepipe_plugins.haptics._mesh cimport Corners, corners_of
from sensepipe_plugins.haptics._sweep cimport SLACK, Hit, away_from, contact_plane
from sensepipe_plugins.haptics._vectors cimport Vec, along, length, minus, same, unrotated, zero

cdef enum:
    MOST_ROUNDS = 32  # in one tick. A proxy that needs more catches up in the next

cdef double SETTLED = 10  # skins, about an encoder's step. So little may wait for the next tick


cdef Body* sweep_scene(Proxy* proxy, Vec delta, Vec up, bint as_tip, Hit* hit) noexcept nogil:
    """The first body that the ball meets, or NULL. `as_tip` gives the ball the tip's own size."""
    cdef Body* first = NULL
    cdef BodySearch search
    cdef double radius
    hit.t = 1
    begin_search(&search, proxy.scene, proxy.centre, delta, search_radius(proxy), &proxy.crowded)
    cdef Body* body = next_body(&search, 1)
    while body:
        radius = tip_radius(proxy, body) * (1 - 10 * SLACK) if as_tip else ball_radius(proxy, body)
        if not body.passable and sweep_body(
            proxy,
            body,
            to_body(body, proxy.centre),
            unrotated(body.orientation, delta),
            radius,
            unrotated(body.orientation, up),
            hit,
        ):
            first = body
        body = next_body(&search, hit.t)
    return first


cdef bint advance(Proxy* proxy, Vec target, Contact* contact) noexcept nogil:
    """Sweep the ball toward `target`. Returns whether it arrives; if not, sets `contact`."""
    cdef Vec delta = minus(target, proxy.centre), up = zero()
    cdef Hit hit
    if proxy.contacts.count:
        up = proxy.contacts.items[proxy.contacts.count - 1].plane.normal
    contact.body = sweep_scene(proxy, delta, up, False, &hit)
    if contact.body == NULL:
        proxy.centre = target
        return True
    proxy.centre = along(proxy.centre, delta, hit.t)
    contact.triangle = hit.triangle
    contact.plane = plane_in_room(contact.body, hit.plane, proxy.centre)
    contact.margin = margin_at(proxy, contact.body, hit.distance)
    return False


cdef void refresh_contacts(Proxy* proxy) noexcept nogil:
    cdef int index, kept = 0
    cdef Contact contact
    cdef Corners triangle
    cdef Vec centre, away
    cdef double distance, radius
    for index in range(proxy.contacts.count):
        contact = proxy.contacts.items[index]
        centre, radius = to_body(contact.body, proxy.centre), ball_radius(proxy, contact.body)
        triangle = corners_of(&contact.body.shape, contact.triangle)
        away = away_from(&triangle, centre)
        distance = length(away)
        if contact.load > 0 and 0 < distance <= 1.05 * radius and not contact.body.passable:
            contact.plane = plane_in_room(
                contact.body, contact_plane(centre, away, distance, radius), proxy.centre
            )
            contact.margin = margin_at(proxy, contact.body, distance)
            proxy.contacts.items[kept] = contact
            kept += 1
    proxy.contacts.count = kept


cdef Vec slide(Proxy* proxy, Vec tip, bint friction) noexcept nogil:
    """Bring the ball as near to the tip as it goes. Returns where its planes would let it go."""
    cdef Contacts* contacts = &proxy.contacts
    cdef Contact contact
    cdef Vec allowed, delta
    cdef double grip, span, stride = 0, close_enough = 0
    cdef int round
    refresh_contacts(proxy)
    for round in range(MOST_ROUNDS + 1):
        allowed = nearest_allowed(contacts, tip, proxy.centre)
        delta = minus(allowed, proxy.centre)
        span = length(delta)
        grip = friction_reach(contacts, tip, proxy.centre, proxy.is_stuck) if friction else 0
        if round == MOST_ROUNDS or (span <= grip + close_enough and not same(allowed, tip)):
            break
        if not same(allowed, tip):
            stride = span - grip
            close_enough = min(stride / 2, SETTLED * contacts.items[0].body.shape.skin)
            if advance(proxy, along(allowed, delta, -grip / span), &contact):
                refresh_contacts(proxy)
                continue
        elif 0 < stride < span:  # it has slid off an edge, and the next face is probably near
            span, stride = stride / span, 0
            if advance(proxy, along(proxy.centre, delta, span), &contact):
                contacts.count = 0
                continue
        elif span == 0 or advance(proxy, tip, &contact):
            contacts.count = 0
            break
        add_contact(contacts, contact)
    return allowed
