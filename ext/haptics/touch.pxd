# What other modules may use of touch.pyx.

from sensepipe_plugins.haptics._bodies cimport Material
from sensepipe_plugins.haptics._proxy cimport Proxy
from sensepipe_plugins.haptics._vectors cimport Vec


cdef struct Touch:
    Vec stretch  # of the spring; zero when free
    Material material


cdef Touch follow(Proxy* proxy, Vec tip) noexcept nogil
