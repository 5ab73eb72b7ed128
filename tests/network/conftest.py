import os
from contextlib import ExitStack

import pytest

from support.hosts import why_not
from support.machines import Machines
from support.system import IS_WINDOWS


@pytest.fixture
def rig(pipe):
    """Makes a rig of test hosts, with a pipeline and keys."""
    if IS_WINDOWS:
        pytest.skip("test hosts are Linux's network namespaces")
    if reason := why_not():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with ExitStack() as stack:
        yield lambda *arguments, **options: Machines(pipe, stack, *arguments, **options)
