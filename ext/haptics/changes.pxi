# Keeps the proxy on its side of each surface, when the scene changes between two ticks.

cdef enum:
    NEVER = -1000000  # as the tick at which a body was judged


cdef void adopt(Proxy* proxy, Body* bodies, int count) noexcept nogil:
    """Put the proxy among new bodies. The old ones are not read after this."""
    cdef Body* old
    cdef Body* body
    cdef Body* olds = proxy.bodies
    cdef int index, old_count = proxy.body_count
    cdef Vec before = proxy.position
    cdef long touched[MOST_CONTACTS]
    cdef int touched_count = proxy.contact_count
    for index in range(touched_count):
        touched[index] = proxy.contacts[index].body.id
    proxy.bodies, proxy.body_count, proxy.contact_count = bodies, count, 0
    for index in range(count):
        body, old = &bodies[index], find(olds, old_count, bodies[index].id, index)
        # One that has changed is passed through, until the proxy has been put right with it.
        body.around, body.judged_at = True, NEVER
        body.walled_in = old and old.walled_in
        body.crossed_at = old.crossed_at if old else NEVER
        if old and is_unchanged(body, old):
            body.around, body.judged_at = old.around, old.judged_at
    for index in range(count):
        body, old = &bodies[index], find(olds, old_count, bodies[index].id, index)
        if body.judged_at != NEVER:
            continue
        if old and not old.around:
            carry(proxy, body, old, before, is_among(old.id, touched, touched_count))
        judge(proxy, body, old and old.around)


cdef inline Body* find(Body* bodies, int count, long id, int guess) noexcept nogil:
    cdef int offset
    for offset in range(count):
        if bodies[(guess + offset) % count].id == id:
            return &bodies[(guess + offset) % count]
    return NULL


cdef inline bint is_among(long id, const long* ids, int count) noexcept nogil:
    cdef int index
    for index in range(count):
        if ids[index] == id:
            return True
    return False


cdef inline bint is_unchanged(const Body* body, Body* old) noexcept nogil:
    cdef Quat now = body.orientation, then = old.orientation
    return (
        body.mesh == old.mesh and same(body.position, old.position)
        and same(Vec(now.x, now.y, now.z), Vec(then.x, then.y, then.z)) and now.w == then.w
    )


cdef void carry(Proxy* proxy, Body* body, Body* old, Vec before, bint touched) noexcept nogil:
    """Let a body that has moved or changed its shape push the proxy, unless it has leapt.

    The proxy is put where it was as the body sees it, which is certainly on the right side, and
    is swept back from there. If the shape has changed, it is first lifted clear of the old one.
    """
    cdef Vec start = to_body(old, before), here = to_body(body, proxy.position), rise
    if length(minus(start, to_body(body, before))) > FARTHEST_CARRY:
        return
    cdef double radius = clearance(proxy, body)
    cdef Hit hit
    if body.mesh != old.mesh:
        rise = times(unit(away_from_mesh(old.mesh, start, radius + FARTHEST_SWELL)), FARTHEST_SWELL)
        hit.share = 1
        if sweep(old.mesh, &old.patch, start, rise, radius, zero(), &hit):
            hit.share /= 2
        start = along(start, rise, hit.share)
    hit.share = 0  # friction takes a proxy along with what it touches
    if body.mesh != old.mesh or not touched:
        hit.share = 1
        if not sweep(body.mesh, &body.patch, start, minus(here, start), radius, zero(), &hit):
            return
    slide(proxy, to_room(body, along(start, minus(here, start), hit.share)), False)
    proxy.contact_count = 0


cdef void place(Proxy* proxy, Vec tip) noexcept nogil:
    """Put the proxy at the tip, as if everything had just appeared."""
    cdef int index
    proxy.position, proxy.contact_count = tip, 0
    for index in range(proxy.body_count):
        proxy.bodies[index].walled_in = False
        judge(proxy, &proxy.bodies[index], False)
