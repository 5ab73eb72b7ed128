"""This system's back end. Nothing else asks which system it is on."""

import sys

if sys.platform == "linux":
    from sensepipe.platform.linux import *  # noqa: F403
elif sys.platform == "win32":
    from sensepipe.platform.windows import *  # noqa: F403
else:
    raise ImportError(f"sensepipe does not run on {sys.platform}.")
