"""Further cases of a test, which only `make soak` has time for."""

import os

import pytest

SWEEP = int(os.environ.get("SWEEP", 1))
"""A property test tries so many times its usual number of examples."""


def in_soak(*cases):
    """For `parametrize`. A case of several arguments is a tuple."""
    rows = (case if isinstance(case, tuple) else (case,) for case in cases)
    return [pytest.param(*row, marks=pytest.mark.soak) for row in rows]
