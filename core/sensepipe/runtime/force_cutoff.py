"""The flag that holds the force of every haptic loop in this process at zero."""

import ctypes

from sensepipe.runtime import _lifeline

ADDRESS = _lifeline.stop_flag()
"""Of a C int, which each tick reads. Native code sets it too, if the supervisor has gone."""


def set_cutoff(is_cut: bool) -> None:
    ctypes.c_int.from_address(ADDRESS).value = is_cut
