"""Check that each script's dependencies have wheels on the platforms of docs/limits.md."""

import os
import subprocess
import sys
from itertools import product

from scripts.generate import SCRIPTS, modules_in_order, requirements
from scripts.setup import uv

PYTHONS = ("3.11", "3.14")  # The ends of requires-python.
OLDEST_MACOS = "14.0"
PLATFORMS = (
    "x86_64-manylinux_2_34",
    "aarch64-manylinux_2_28",
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
    "x86_64-pc-windows-msvc",
)
# PyMuPDF has no wheel for Intel Macs.
LEFT_OUT = {
    ("mcp_fuzzy_search.py", "x86_64-apple-darwin"),
    ("mcp_pdf_library.py", "x86_64-apple-darwin"),
}


def resolve(wanted: str, *options: str) -> "subprocess.CompletedProcess[str]":
    argv = [uv(), "pip", "compile", "--quiet", "--no-config", *options, "-"]
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    return subprocess.run(argv, input=wanted, env=env, capture_output=True, text=True)


def resolution_error(script: str, platform: str, python: str) -> str:
    """uv takes the newest release even if it must compile it, so ask for wheels of its choices."""
    target = ["--python-platform", platform, "--python-version", python]
    done = resolve("\n".join(requirements(modules_in_order(SCRIPTS[script]))), *target)
    if not done.returncode:
        done = resolve(done.stdout, *target, "--only-binary", ":all:")
    return done.stderr if done.returncode else ""


def main() -> int:
    failures = 0
    for script, platform, python in product(SCRIPTS, PLATFORMS, PYTHONS):
        if (script, platform) not in LEFT_OUT:
            error = resolution_error(script, platform, python)
            print(f"{script} on {platform}, Python {python}: {error or 'resolves'}")
            failures += bool(error)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
