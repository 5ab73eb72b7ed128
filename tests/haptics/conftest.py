import pytest

from support.openhaptics import build_library


@pytest.fixture(scope="session")
def openhaptics(tmp_path_factory):
    """The folder of a stand-in for OpenHaptics' library."""
    return build_library(tmp_path_factory.mktemp("openhaptics"))
