# What other modules may use of changes.pyx.

from sensepipe_plugins.haptics._bodies cimport Body, BodySet
from sensepipe_plugins.haptics._contacts cimport Contacts
from sensepipe_plugins.haptics._proxy cimport Proxy
from sensepipe_plugins.haptics._vectors cimport Quat, Vec

cdef void replace_scene(Proxy* proxy, const BodySet* scene) noexcept nogil
cdef void place(Proxy* proxy, Vec tip) noexcept nogil
cdef void move_body(
    Proxy* proxy, Body* body, Vec position, Quat orientation, const Contacts* touched
) noexcept nogil
