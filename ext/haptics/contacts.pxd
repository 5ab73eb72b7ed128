# cython: cdivision=True
# What other modules may use of contacts.pyx.

from sensepipe_plugins.haptics._bodies cimport Body, Material
from sensepipe_plugins.haptics._sweep cimport Plane
from sensepipe_plugins.haptics._vectors cimport Vec, dot, length, minus, rotated

cdef enum:
    MOST_CONTACTS = 8


cdef struct Contact:
    Body* body
    int triangle
    Plane plane  # in the room
    double margin  # how much farther a tip that is smaller than the ball can go
    double load  # its share of the force


cdef struct Contacts:
    int count
    Contact items[MOST_CONTACTS]


cdef void add_contact(Contacts* contacts, Contact contact) noexcept nogil
cdef Vec nearest_allowed(Contacts* touched, Vec tip, Vec centre) noexcept nogil
cdef Material material_felt(const Contacts* contacts) noexcept nogil
cdef Vec bearing_normal(const Contacts* contacts, const Body* body) noexcept nogil


cdef inline Plane plane_in_room(const Body* body, Plane plane, Vec centre) noexcept nogil:
    """Rounding must not put the ball behind it."""
    cdef Vec normal = rotated(body.orientation, plane.normal)
    return Plane(normal, min(plane.level + dot(normal, body.position), dot(normal, centre)))


cdef inline Vec nearest_for_tip(
    const Contacts* contacts, Vec tip, Vec centre, Contacts* lowered
) noexcept nogil:
    """As `nearest_allowed`, for the tip's own size. Sets `lowered` to the planes for that."""
    cdef int index
    lowered.count = contacts.count
    for index in range(contacts.count):
        lowered.items[index] = contacts.items[index]
        lowered.items[index].plane.level -= contacts.items[index].margin
    return nearest_allowed(lowered, tip, centre)


cdef inline double friction_reach(
    const Contacts* contacts, Vec tip, Vec centre, bint is_stuck
) noexcept nogil:
    """How far the ball may lag. By Coulomb's law, it stays while the tip is in a cone below it."""
    cdef Contacts lowered
    cdef Material material = material_felt(contacts)
    cdef double friction = material.static_friction if is_stuck else material.friction
    if friction == 0:
        return 0
    return friction * length(minus(nearest_for_tip(contacts, tip, centre, &lowered), tip))
