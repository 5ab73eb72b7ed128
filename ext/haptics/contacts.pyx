# cython: cdivision=True
"""The planes that a ball touches, and the point nearest to the tip that they allow."""

from sensepipe_plugins.haptics._bodies cimport Body, Material
from sensepipe_plugins.haptics._sweep cimport Plane
from sensepipe_plugins.haptics._vectors cimport (
    Vec, along, cross, dot, length, minus, plus, unit, zero,
)

cdef double ROUNDING = 1e-15


cdef void add_contact(Contacts* contacts, Contact contact) noexcept nogil:
    cdef int index, kept = 0
    if contacts.count == MOST_CONTACTS:
        for index in range(MOST_CONTACTS):
            if contacts.items[index].load > 0:
                contacts.items[kept] = contacts.items[index]
                kept += 1
        contacts.count = kept
    contacts.items[contacts.count] = contact
    contacts.count += 1


cdef inline Vec onto(Plane plane, Vec point, Vec heading) noexcept nogil:
    """Where the line through a point meets the plane. The point itself, if it never does."""
    cdef double rise = dot(plane.normal, heading)
    if abs(rise) < 1e-18:
        return point
    return along(point, heading, (plane.level - dot(plane.normal, point)) / rise)


cdef Vec nearest_allowed(Contacts* touched, Vec tip, Vec centre) noexcept nogil:
    """The point nearest to the tip that is behind no plane. Shares the load among the contacts."""
    cdef Contact* contacts = touched.items
    cdef int bearing[3]
    cdef int i, j, k, count = 0
    cdef Vec point = tip, start, one, other
    for i in range(touched.count):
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
    if count > 1 and length(minus(point, tip)) > length(minus(centre, tip)):
        point = centre
    share_load(touched, minus(point, tip), bearing, count)
    return point


cdef void share_load(Contacts* contacts, Vec push, const int* bearing, int count) noexcept nogil:
    """Write the push as a sum of the bearing planes' normals, by Cramer's rule."""
    cdef Vec normals[3]
    cdef double loads[3]
    cdef double total = 0
    cdef int index
    for index in range(contacts.count):
        contacts.items[index].load = 0
    if count == 1:
        contacts.items[bearing[0]].load = 1
    elif count:
        for index in range(count):
            normals[index] = contacts.items[bearing[index]].plane.normal
        if count == 2:
            normals[2] = unit(cross(normals[0], normals[1]))
        for index in range(count):
            loads[index] = 1e-100 + abs(
                dot(push, cross(normals[(index + 1) % 3], normals[(index + 2) % 3]))
            )
            total += loads[index]
        for index in range(count):
            contacts.items[bearing[index]].load = loads[index] / total


cdef Material material_felt(const Contacts* contacts) noexcept nogil:
    cdef Material mix = Material(0, 0, 0, 0, 0)
    cdef const Contact* contact
    cdef int index
    for index in range(contacts.count):
        contact = &contacts.items[index]
        mix.stiffness += contact.load * contact.body.material.stiffness
        mix.friction += contact.load * contact.body.material.friction
        mix.static_friction += contact.load * contact.body.material.static_friction
        mix.damping += contact.load * contact.body.material.damping
    return mix


cdef Vec bearing_normal(const Contacts* contacts, const Body* body) noexcept nogil:
    """The mean normal of the contacts that bear a load: with one body, or with any for NULL."""
    cdef Vec total = zero()
    cdef int index
    for index in range(contacts.count):
        if contacts.items[index].load > 0 and (body == NULL or contacts.items[index].body == body):
            total = plus(total, contacts.items[index].plane.normal)
    return unit(total)
