# What other modules may use of touch.pyx.

from sensepipe_plugins.haptics._bodies cimport Material
from sensepipe_plugins.haptics._proxy cimport Proxy
from sensepipe_plugins.haptics._vectors cimport Vec


cdef struct Touch:
    Vec stretch  # of the spring; zero when free
    Material material
    double ripple  # the stiffness that bumps add along the surface, as a share of the spring's
    Vec blurred  # what their sharpest slopes would have added to the stretch


cdef Touch follow(Proxy* proxy, Vec tip) noexcept nogil
