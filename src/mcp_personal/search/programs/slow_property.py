"""A cached property that may wait for a program."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

PropertyValue = TypeVar("PropertyValue")


class SlowProperty(Generic[PropertyValue]):
    """Before Python 3.12, `cached_property` has one lock for all instances, so that a stuck walk
    in one call would hold up every other call."""

    def __init__(self, work_out: Callable[[Any], PropertyValue]) -> None:
        self.work_out = work_out

    def __get__(self, instance: object, owner: type) -> PropertyValue:
        if instance is None:  # Read from the class, as `help` does.
            raise AttributeError(self.work_out.__name__)
        value = vars(instance)[self.work_out.__name__] = self.work_out(instance)
        return value
