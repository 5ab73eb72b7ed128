# The proxy: a ball that follows the tip as closely as surfaces let it. A spring joins the two.
#
# Each round aims for the point nearest to the tip that the planes of contact allow, and sweeps
# the ball there. If it hits something, that adds a plane. If it arrives, the planes are taken
# afresh from their triangles, and those left behind are dropped. The ball moves only by sweeps,
# so it crosses nothing however fast the tip is; and every round brings it nearer, so it cannot
# cycle. At most three planes bear on the answer, but more are remembered on the way to it.
#
# Triangles are felt from both sides. A solid that the proxy finds itself inside, because it began
# there or came in by a hole, is not felt at all until the proxy has left.

cdef enum:
    MOST_CONTACTS = 8
    MOST_ROUNDS = 32  # in one tick. A proxy that needs more catches up in the next
    DOUBT_AFTER = 32  # ticks, when being inside or outside is judged again
    LEAVING = 32  # ticks after passing through a surface, in each of which it is judged

cdef double SETTLED = 10  # skins, about an encoder's step. So little may wait for the next tick
cdef double ROUNDING = 1e-15
cdef double FARTHEST_CARRY = 0.05  # what leaps farther has not moved, but appeared elsewhere
cdef double FARTHEST_SWELL = 0.015  # the same, for a surface that changes its shape


cdef struct Material:
    double stiffness, friction, damping


cdef struct Body:
    long id
    const Mesh* mesh
    Vec position
    Quat orientation
    Material material
    # The tick's own.
    Patch patch
    bint around  # the proxy, which so passes through it
    bint walled_in
    long judged_at, crossed_at


cdef struct Contact:
    Body* body
    int triangle
    Plane plane  # in the room
    double load  # its share of the force


cdef struct Proxy:
    Vec position
    double radius
    bint shading
    Body* bodies
    int body_count
    Contact contacts[MOST_CONTACTS]
    int contact_count
    long ticks


cdef struct Touch:
    Vec stretch  # of the spring; zero when free
    Material material


cdef inline Vec to_body(const Body* body, Vec point) noexcept nogil:
    return unturned(body.orientation, minus(point, body.position))


cdef inline Vec to_room(const Body* body, Vec point) noexcept nogil:
    return plus(turned(body.orientation, point), body.position)


cdef inline double clearance(const Proxy* proxy, const Body* body) noexcept nogil:
    return max(proxy.radius, body.mesh.skin)


cdef inline Plane plane_in_room(const Body* body, Plane plane, Vec centre) noexcept nogil:
    """Rounding must not put the ball behind it."""
    cdef Vec normal = turned(body.orientation, plane.normal)
    return Plane(normal, min(plane.level + dot(normal, body.position), dot(normal, centre)))


cdef bint advance(Proxy* proxy, Vec target, Contact* contact) noexcept nogil:
    """Sweep the ball toward `target`. Returns whether it arrives; if not, sets `contact`."""
    cdef Vec way = minus(target, proxy.position), up = zero()
    cdef Hit hit
    cdef Body* body
    cdef int index
    if proxy.contact_count:
        up = proxy.contacts[proxy.contact_count - 1].plane.normal
    hit.share, contact.body = 1, NULL
    for index in range(proxy.body_count):
        body = &proxy.bodies[index]
        if not body.around and sweep(
            body.mesh,
            &body.patch,
            to_body(body, proxy.position),
            unturned(body.orientation, way),
            clearance(proxy, body),
            unturned(body.orientation, up),
            &hit,
        ):
            contact.body = body
    if contact.body == NULL:
        proxy.position = target
        return True
    proxy.position = along(proxy.position, way, hit.share)
    contact.triangle = hit.triangle
    contact.plane = plane_in_room(contact.body, hit.plane, proxy.position)
    return False


cdef void refresh_contacts(Proxy* proxy) noexcept nogil:
    cdef int index, kept = 0
    cdef Contact contact
    cdef Vec centre, away
    cdef double distance, radius
    for index in range(proxy.contact_count):
        contact = proxy.contacts[index]
        centre, radius = to_body(contact.body, proxy.position), clearance(proxy, contact.body)
        away = away_from(&contact.body.mesh.triangles[contact.triangle], centre)
        distance = length(away)
        if contact.load > 0 and 0 < distance <= 1.05 * radius and not contact.body.around:
            contact.plane = plane_in_room(
                contact.body, fence(centre, away, distance, radius), proxy.position
            )
            proxy.contacts[kept] = contact
            kept += 1
    proxy.contact_count = kept


cdef void add_contact(Proxy* proxy, Contact contact) noexcept nogil:
    cdef int index, kept = 0
    if proxy.contact_count == MOST_CONTACTS:
        for index in range(MOST_CONTACTS):
            if proxy.contacts[index].load > 0:
                proxy.contacts[kept] = proxy.contacts[index]
                kept += 1
        proxy.contact_count = kept
    proxy.contacts[proxy.contact_count] = contact
    proxy.contact_count += 1


cdef inline Vec onto(Plane plane, Vec point, Vec heading) noexcept nogil:
    """Where the line through a point meets the plane. The point itself, if it never does."""
    cdef double rise = dot(plane.normal, heading)
    if abs(rise) < 1e-18:
        return point
    return along(point, heading, (plane.level - dot(plane.normal, point)) / rise)


cdef Vec nearest_allowed(Proxy* proxy, Vec tip) noexcept nogil:
    """The point nearest to the tip that is behind no plane. Shares the load among the contacts."""
    cdef Contact* contacts = proxy.contacts
    cdef int bearing[3]
    cdef int i, j, k, count = 0
    cdef Vec point = tip, start, one, other
    for i in range(proxy.contact_count):
        one, start = contacts[i].plane.normal, tip
        if dot(one, point) >= contacts[i].plane.level:
            continue
        point = along(tip, one, contacts[i].plane.level - dot(one, tip))
        bearing[0], count, start = i, 1, point
        for j in range(i):  # within that plane
            other = contacts[j].plane.normal
            if dot(other, point) >= contacts[j].plane.level - ROUNDING:
                continue
            point = onto(contacts[j].plane, start, cross(cross(one, other), one))
            bearing[1], count = j, 2
            for k in range(j):  # along their crease
                if dot(contacts[k].plane.normal, point) < contacts[k].plane.level - ROUNDING:
                    point = onto(contacts[k].plane, point, cross(one, other))
                    bearing[2], count = k, 3
    # The ball's own place is allowed, so anything farther is the rounding of parallel planes.
    if count > 1 and length(minus(point, tip)) > length(minus(proxy.position, tip)):
        point = proxy.position
    share_load(proxy, minus(point, tip), bearing, count)
    return point


cdef void share_load(Proxy* proxy, Vec push, const int* bearing, int count) noexcept nogil:
    """Write the push as a sum of the bearing planes' normals, by Cramer's rule."""
    cdef Vec normals[3]
    cdef double loads[3]
    cdef double total = 0
    cdef int index
    for index in range(proxy.contact_count):
        proxy.contacts[index].load = 0
    if count == 1:
        proxy.contacts[bearing[0]].load = 1
    elif count:
        for index in range(count):
            normals[index] = proxy.contacts[bearing[index]].plane.normal
        if count == 2:
            normals[2] = unit(cross(normals[0], normals[1]))
        for index in range(count):
            loads[index] = 1e-100 + abs(
                dot(push, cross(normals[(index + 1) % 3], normals[(index + 2) % 3]))
            )
            total += loads[index]
        for index in range(count):
            proxy.contacts[bearing[index]].load = loads[index] / total


cdef Material material_felt(const Proxy* proxy) noexcept nogil:
    cdef Material mix = Material(0, 0, 0)
    cdef const Contact* contact
    cdef int index
    for index in range(proxy.contact_count):
        contact = &proxy.contacts[index]
        mix.stiffness += contact.load * contact.body.material.stiffness
        mix.friction += contact.load * contact.body.material.friction
        mix.damping += contact.load * contact.body.material.damping
    return mix


cdef Vec slide(Proxy* proxy, Vec tip, bint friction) noexcept nogil:
    """Bring the ball as near to the tip as it goes. Returns the spring's part along the normals."""
    cdef Contact contact
    cdef Vec allowed, way
    cdef double grip, span, stride = 0, close_enough = 0
    cdef int round
    refresh_contacts(proxy)
    for round in range(MOST_ROUNDS + 1):
        allowed = nearest_allowed(proxy, tip)
        way = minus(allowed, proxy.position)
        span = length(way)
        # Coulomb's law: the ball stays while the tip is within a cone below it.
        grip = material_felt(proxy).friction * length(minus(allowed, tip)) if friction else 0
        if round == MOST_ROUNDS or (span <= grip + close_enough and not same(allowed, tip)):
            break
        if not same(allowed, tip):
            stride = span - grip
            close_enough = min(stride / 2, SETTLED * proxy.contacts[0].body.mesh.skin)
            if advance(proxy, along(allowed, way, -grip / span), &contact):
                refresh_contacts(proxy)
                continue
        elif 0 < stride < span:  # it has slid off an edge, and the next face is probably near
            span, stride = stride / span, 0
            if advance(proxy, along(proxy.position, way, span), &contact):
                proxy.contact_count = 0
                continue
        elif span == 0 or advance(proxy, tip, &contact):
            proxy.contact_count = 0
            break
        add_contact(proxy, contact)
    return minus(allowed, tip)


cdef bint judge(Proxy* proxy, Body* body, bint was_around) noexcept nogil:
    """Decide whether the body is around the proxy. A ball that is leaving must get quite clear."""
    cdef Vec point = to_body(body, proxy.position)
    body.walled_in = body.mesh.has_rims and is_walled_in(body.mesh, point, body.walled_in)
    body.around = (
        body.walled_in
        or (was_around and not same(away_from_mesh(body.mesh, point, proxy.radius), zero()))
        or is_in_solid(body.mesh, point)
    )
    body.judged_at = proxy.ticks
    return body.around


cdef inline bint is_in_doubt(const Proxy* proxy, const Body* body) noexcept nogil:
    return (body.around or body.mesh.has_rims) and proxy.ticks - body.judged_at >= DOUBT_AFTER


cdef Touch follow(Proxy* proxy, Vec tip) noexcept nogil:
    """One tick's movement."""
    cdef Body* body
    cdef Contact* contact
    cdef Vec start = proxy.position, way
    cdef double share
    cdef int index
    proxy.ticks += 1
    for index in range(proxy.body_count):
        body = &proxy.bodies[index]
        if body.around:
            way = unturned(body.orientation, minus(tip, start))
            if cast(body.mesh, to_body(body, start), way, &share) >= 0:
                body.crossed_at = proxy.ticks
            if proxy.ticks - body.crossed_at < LEAVING or is_in_doubt(proxy, body):
                judge(proxy, body, True)
    cdef Vec push = slide(proxy, tip, True)
    for index in range(proxy.contact_count):
        contact = &proxy.contacts[index]
        if is_in_doubt(proxy, contact.body) and judge(proxy, contact.body, False):
            push = slide(proxy, tip, True)
            break
    return touch_from(proxy, tip, push)


cdef Touch touch_from(const Proxy* proxy, Vec tip, Vec push) noexcept nogil:
    cdef Touch touch = Touch(minus(proxy.position, tip), material_felt(proxy))
    cdef Vec smooth = zero(), normal
    cdef const Contact* contact
    cdef const Body* body
    cdef int index
    if proxy.shading:
        for index in range(proxy.contact_count):
            contact, body = &proxy.contacts[index], proxy.contacts[index].body
            if contact.load > 0:
                normal = unturned(body.orientation, contact.plane.normal)
                normal = shaded(body.mesh, contact.triangle, to_body(body, proxy.position), normal)
                smooth = along(smooth, turned(body.orientation, normal), contact.load)
        touch.stretch = along(minus(touch.stretch, push), unit(smooth), length(push))
    return touch
