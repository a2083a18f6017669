"""A pytest plugin that fails a test if a tool gave it an error that it never looked at.

Otherwise `assert "secret" not in str(result)` would pass for a tool that is broken. A test that
expects an error says so by reading `result["error"]`, or with `"error" in result`.
"""

import pytest

ERRORS = []


class ErrorResult(dict):
    """A tool's error, which notices when the test looks at it."""

    seen = False

    def __getitem__(self, key):
        self.seen |= key == "error"
        return super().__getitem__(key)

    def get(self, key, default=None):
        self.seen |= key == "error"
        return super().get(key, default)

    def __contains__(self, key):
        self.seen |= key == "error"
        return super().__contains__(key)

    def __eq__(self, other):
        # Two errors that are only compared with each other have not been expected.
        self.seen |= not isinstance(other, ErrorResult)
        return super().__eq__(other)


def is_failure(result):
    error_keys = {"error", "warnings", "suggestions", "did_you_mean"}
    return "error" in result and result.keys() <= error_keys


def watched(result):
    if not is_failure(result):
        return result
    ERRORS.append(error := ErrorResult(result))
    return error


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        outcome = yield
        if unseen := [error["error"] for error in ERRORS if not error.seen]:
            pytest.fail(f"A tool failed, and the test did not expect it: {unseen[0]}")
        return outcome
    finally:
        ERRORS.clear()
