# What other modules may use of reshape.pyx.

from sensepipe_plugins.haptics._bodies cimport Body
from sensepipe_plugins.haptics._proxy cimport Probe, Proxy
from sensepipe_plugins.haptics._vectors cimport Vec

cdef bint take_probe(
    const Proxy* proxy, const Body* body, Vec centre, Vec normal, Probe* probe
) noexcept nogil
cdef bint restore_side(Proxy* proxy, Body* body, const Probe* probe) noexcept nogil
cdef void remember_missing(Proxy* proxy, const Probe* probe) noexcept nogil
cdef void expire_missing(Proxy* proxy) noexcept nogil
cdef bint restore_missing(Proxy* proxy, Body* body, bint is_new) noexcept nogil
