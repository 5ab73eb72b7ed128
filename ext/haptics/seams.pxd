# What other modules may use of seams.pyx.

from sensepipe_plugins.haptics._proxy cimport Proxy
from sensepipe_plugins.haptics._vectors cimport Vec

cdef Vec cross_seam(Proxy* proxy, Vec tip, Vec allowed) noexcept nogil
