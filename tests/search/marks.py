import pytest


def slow_but(quick, cases):
    """Parameters of which `make test` runs only `quick`. CI runs them all."""
    return [case if case == quick else pytest.param(case, marks=pytest.mark.slow) for case in cases]
