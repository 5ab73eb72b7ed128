# cython: cdivision=True
"""Takes the ball over cracks and ledges that are too small to be meant.

A ball cannot fall through a crack, but it dips into one, and the slope of the far edge holds it
back by a share of the whole force. So a contact with an edge is replaced by the face beside it,
and the ball goes where that face would let it: up, across and down, as a game's character takes
a step. All three moves are sweeps, so it still crosses nothing.
"""

from libc.math cimport INFINITY, copysign

from sensepipe_plugins.haptics._bodies cimport Body, to_body
from sensepipe_plugins.haptics._boxes cimport Node
from sensepipe_plugins.haptics._broadphase cimport BodySearch, begin_search, next_body
from sensepipe_plugins.haptics._contacts cimport (
    Contact, Contacts, add_contact, bearing_normal, friction_reach, nearest_allowed,
)
from sensepipe_plugins.haptics._mesh cimport (
    Corners, Traversal, begin_traversal, corners_of, next_leaf, normal_of, push_root,
)
from sensepipe_plugins.haptics._proxy cimport (
    LEAST_RADIUS, Proxy, advance, margin_at, slide, tip_radius,
)
from sensepipe_plugins.haptics._sweep cimport Plane, away_from
from sensepipe_plugins.haptics._vectors cimport (
    Vec, along, dot, length, minus, plus, rotated, same, shortened, times, unit, zero,
)

cdef double STEP_HEIGHT = 0.000075
cdef double FLUSH = 0.99996  # the cosine of half a degree
cdef double STEEPEST_STEP = 0.35  # the cosine of the slope at which a ball meets such a ledge


cdef inline bint is_on_sharp_edge(const Contact* contact) noexcept nogil:
    cdef const Body* body = contact.body
    if not body.shape.mesh.faces[contact.triangle].sharp:
        return False
    cdef Vec front = unit(normal_of(corners_of(&body.shape, contact.triangle)))
    return abs(dot(rotated(body.orientation, front), contact.plane.normal)) < FLUSH


cdef bint replace_by_face(Proxy* proxy, Contact* contact, Vec up) noexcept nogil:
    """Of the faces that an edge is within a step of, take the one that faces most nearly `up`."""
    cdef Vec slope = contact.plane.normal, centre, normal
    cdef double radius = contact.margin + tip_radius(proxy, contact.body)
    cdef double height, best = -INFINITY
    cdef Corners triangle
    cdef const Node* leaf
    cdef Body* body
    cdef Traversal walk
    cdef BodySearch search
    cdef int index
    begin_search(&search, proxy.scene, proxy.centre, zero(), radius + STEP_HEIGHT, &proxy.crowded)
    while True:
        body = next_body(&search, 1)
        if body == NULL:
            return best > -INFINITY
        if body.passable:
            continue
        centre = to_body(body, proxy.centre)
        begin_traversal(&walk, &body.shape, centre, zero(), radius + STEP_HEIGHT)
        push_root(&walk, 0)
        leaf = next_leaf(&walk, 1)
        while leaf:
            for index in range(leaf.first, leaf.first + leaf.count):
                triangle = corners_of(&body.shape, index)
                normal = unit(normal_of(triangle))
                height = dot(normal, minus(centre, triangle.a))
                normal = rotated(body.orientation, times(normal, copysign(1, height)))
                height = abs(height)
                if (
                    dot(normal, up) > best
                    and dot(normal, slope) > STEEPEST_STEP
                    and height >= radius - STEP_HEIGHT
                    and abs(height - radius * dot(normal, slope)) <= STEP_HEIGHT
                    and length(away_from(&triangle, centre)) <= radius + STEP_HEIGHT
                ):
                    best, contact.body, contact.triangle = dot(normal, up), body, index
                    contact.plane = Plane(normal, dot(normal, proxy.centre))
                    contact.margin = margin_at(proxy, body, height)
            leaf = next_leaf(&walk, 1)


cdef bint find_faces(Proxy* proxy, Contacts* faces) noexcept nogil:
    """The bearing contacts, with faces for edges. Returns whether any was replaced."""
    cdef Contact contact
    cdef bint replaced = False
    cdef int index, other
    faces.count = 0
    for index in range(proxy.contacts.count):
        contact = proxy.contacts.items[index]
        if contact.load == 0:
            continue
        if is_on_sharp_edge(&contact):
            # A crack's walls are beside its edges too, but the ball was not resting on those.
            replaced |= replace_by_face(
                proxy, &contact, plus(proxy.normal, bearing_normal(&proxy.contacts, NULL))
            )
        for other in range(faces.count):
            if dot(faces.items[other].plane.normal, contact.plane.normal) > FLUSH:
                break
        else:
            add_contact(faces, contact)
    return replaced


cdef bint step_over(Proxy* proxy, Vec delta) noexcept nogil:
    """Move along the planes of contact: up, across and down. Returns whether the ball lands."""
    cdef Contact landing
    cdef Contact* face
    cdef Vec lift = zero()
    cdef double height
    cdef int index
    for index in range(proxy.contacts.count):
        lift = along(lift, proxy.contacts.items[index].plane.normal, STEP_HEIGHT)
    advance(proxy, plus(proxy.centre, lift), &landing)
    advance(proxy, plus(proxy.centre, delta), &landing)
    if advance(proxy, along(proxy.centre, lift, -2), &landing):
        return False
    for index in range(proxy.contacts.count):
        face = &proxy.contacts.items[index]
        height = face.margin + tip_radius(proxy, face.body) - face.plane.level
        face.plane.level = dot(face.plane.normal, proxy.centre)
        face.margin = margin_at(proxy, face.body, height + face.plane.level)
    return True


cdef Vec cross_seam(Proxy* proxy, Vec tip, Vec allowed) noexcept nogil:
    """Step on from where `slide` stopped, if that is on a seam. Takes and returns its answer."""
    cdef Contacts faces
    cdef Vec start = proxy.centre
    if length(minus(start, tip)) < LEAST_RADIUS or not find_faces(proxy, &faces):
        return allowed
    cdef Vec goal = nearest_allowed(&faces, tip, start)
    if same(goal, tip):
        return allowed
    cdef double grip = friction_reach(&faces, tip, start, proxy.is_stuck)
    cdef Vec delta = shortened(minus(goal, start), grip)
    cdef Contacts edges = proxy.contacts
    proxy.contacts = faces
    if same(delta, zero()):
        return goal
    goal = plus(start, delta)
    if step_over(proxy, delta) and length(minus(proxy.centre, goal)) <= 2 * STEP_HEIGHT:
        return nearest_allowed(&proxy.contacts, tip, proxy.centre)
    proxy.contacts.count = 0  # the surface ended at the seam, or something else was in the way
    goal = slide(proxy, tip, True)
    if length(minus(proxy.centre, tip)) < length(minus(start, tip)):
        return goal
    proxy.centre, proxy.contacts = start, edges  # or it would go to and fro between two hollows
    return allowed
