"""Runs one of our own functions in a new Python process."""

import os
import sys
from collections.abc import Callable

# The child loads the file that holds the function, be it a script or a module. With ON_DEMAND, a
# script runs each of its sections only when something in it is asked for.
OWN_CODE_START = """
import sys, types
name, path, function = sys.argv[1:]
module = sys.modules[name] = sys.modules["__main__"] = types.ModuleType(name)
module.__file__, module.ON_DEMAND = path, True
with open(path, "rb") as file:
    exec(compile(file.read(), path, "exec"), vars(module))
getattr(module, function)()
"""


def own_code_command(function: Callable[[], None]) -> list[str]:
    # A script must not run as `__main__` again. So that pickles can name its classes, it has a
    # second name on both sides, as in multiprocessing.
    name = function.__module__.replace("__main__", "__worker__")
    sys.modules[name] = sys.modules[function.__module__]
    file = function.__code__.co_filename
    return [sys.executable, "-P", "-c", OWN_CODE_START, name, file, function.__name__]


def own_code_environment() -> dict[str, str]:
    """The child finds packages where we do, but never in the working folder."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path))}
