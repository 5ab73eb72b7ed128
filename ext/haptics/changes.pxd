# What other modules may use of changes.pyx.

from sensepipe_plugins.haptics._bodies cimport BodySet
from sensepipe_plugins.haptics._proxy cimport Proxy
from sensepipe_plugins.haptics._vectors cimport Vec

cdef void replace_scene(Proxy* proxy, const BodySet* scene) noexcept nogil
cdef void place(Proxy* proxy, Vec tip) noexcept nogil
