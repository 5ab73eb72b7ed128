# Keeps the proxy on its side of each surface, when the scene changes between two ticks.

include "reshape.pxi"

cdef enum:
    NEVER = -1000000  # as the tick at which a body was judged


cdef void adopt(Proxy* proxy, Body* bodies, int count) noexcept nogil:
    """Put the proxy among new bodies. The old ones are not read after this."""
    cdef Body* old
    cdef Body* body
    cdef Body* olds = proxy.bodies
    cdef int index, turn, old_count = proxy.body_count
    cdef Vec before = proxy.centre, normal
    cdef Contacts touched = proxy.contacts
    cdef Probe probe
    expire_missing(proxy)
    for index in range(old_count):
        old = &olds[index]
        if not old.around and not find(bodies, count, old.id, index):
            if take_probe(proxy, old, before, bearing_normal(&touched, old), &probe):
                remember_missing(proxy, &probe)
    proxy.bodies, proxy.body_count, proxy.contacts.count = bodies, count, 0
    for index in range(count):
        inherit(&bodies[index], find(olds, old_count, bodies[index].id, index))
    for turn in range(2):  # first those that are touched, as they have the ball's place
        for index in range(count):
            body = &bodies[index]
            if body.judged_at == NEVER:
                old = find(olds, old_count, body.id, index)
                normal = bearing_normal(&touched, old) if old else zero()
                if turn or not same(normal, zero()):
                    meet(proxy, body, old, before, normal)


cdef inline Body* find(Body* bodies, int count, long id, int guess) noexcept nogil:
    cdef int offset
    for offset in range(count):
        if bodies[(guess + offset) % count].id == id:
            return &bodies[(guess + offset) % count]
    return NULL


cdef inline bint is_unchanged(const Body* body, Body* old) noexcept nogil:
    cdef Quat now = body.orientation, then = old.orientation
    return (
        body.mesh == old.mesh and same(body.position, old.position)
        and same(Vec(now.x, now.y, now.z), Vec(then.x, then.y, then.z)) and now.w == then.w
    )


cdef void inherit(Body* body, Body* old) noexcept nogil:
    """A body that has changed is passed through, until the proxy has been put right with it."""
    body.around, body.judged_at, body.crossed_at = True, NEVER, NEVER
    if old:
        body.walled_in, body.crossed_at = old.walled_in, old.crossed_at
        body.yielded, body.outward = old.yielded, old.outward
        if is_unchanged(body, old):
            body.around, body.judged_at = old.around, old.judged_at
            body.self_pinched = old.self_pinched


cdef void meet(Proxy* proxy, Body* body, Body* old, Vec before, Vec normal) noexcept nogil:
    """Put the proxy right with a new or changed body. `normal` is of its contact, or zero."""
    cdef bint was_felt = old and not old.around, followed = False
    cdef Probe probe
    if was_felt and body.mesh == old.mesh:
        followed = carry(proxy, body, old, before, normal)
    if not followed and not body.yielded:
        followed = restore_missing(proxy, body, old == NULL)
    if not followed and was_felt and take_probe(proxy, old, before, normal, &probe):
        followed = restore_side(proxy, body, &probe)
        if not followed:
            remember_missing(proxy, &probe)
    if body.self_pinched and not body.yielded:
        body.around, body.judged_at = False, proxy.ticks
    else:
        body.walled_in &= not followed
        judge(proxy, body, body.yielded or (old and old.around and not followed), not followed)


cdef bint carry(Proxy* proxy, Body* body, Body* old, Vec before, Vec normal) noexcept nogil:
    """Let a body that has moved push the proxy. False if it has leapt.

    The proxy is put where it was as the body sees it, which is certainly on the right side, and
    is swept back from there.
    """
    cdef Vec start = to_body(old, before), way = minus(to_body(body, proxy.centre), start)
    if length(minus(start, to_body(body, before))) > FARTHEST_CARRY:
        return False
    cdef Hit hit
    hit.share = 1
    if not same(normal, zero()):  # friction takes a proxy along with what it touches
        push_ball(proxy, body, start, unturned(old.orientation, normal))
    elif sweep(body.mesh, &body.patch, start, way, ball_radius(proxy, body), zero(), &hit):
        push_ball(proxy, body, along(start, way, hit.share), hit.plane.normal)
    return True


cdef void place(Proxy* proxy, Vec tip) noexcept nogil:
    """Put the proxy at the tip, as if everything had just appeared."""
    cdef int index
    proxy.position = proxy.centre = proxy.tip = tip
    proxy.normal, proxy.contacts.count, proxy.missing_count = zero(), 0, 0
    for index in range(proxy.body_count):
        proxy.bodies[index].walled_in = proxy.bodies[index].yielded = False
        judge(proxy, &proxy.bodies[index], False, True)
