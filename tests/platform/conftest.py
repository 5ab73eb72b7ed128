"""The platform layer's conformance suite, which uses only the portable names."""

import pytest

from sensepipe import platform
from support.launching import launcher_for


@pytest.fixture(scope="module", params=platform.launcher_kinds())
def launch(request):
    """Starts a worker that runs `support.remote_calls`, in each way that this system has."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SENSEPIPE_LAUNCHER", request.param)
        with launcher_for("support.remote_calls") as launch:
            yield launch


@pytest.fixture(scope="module")
def worker(launch):
    """For tests that leave it alive."""
    return launch()
