"""Check that each script's dependencies have wheels on the platforms of docs/limits.md."""

import os
import subprocess
import sys
from itertools import product

from scripts.joining import modules_in_order, requirements
from scripts.servers import SERVERS, ServerEntry
from scripts.setup import uv

OLDEST_MACOS = "14.0"
PLATFORMS = (
    "x86_64-manylinux_2_34",
    "aarch64-manylinux_2_28",
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
    "x86_64-pc-windows-msvc",
)
INTEL_MAC = "x86_64-apple-darwin"  # PyMuPDF has no wheel for it.


def resolve(wanted: str, *options: str) -> "subprocess.CompletedProcess[str]":
    argv = [uv(), "pip", "compile", "--quiet", "--no-config", *options, "-"]
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    return subprocess.run(argv, input=wanted, env=env, capture_output=True, text=True)


def resolution_error(entry: ServerEntry, platform: str, python: str) -> str:
    """uv takes the newest release even if it must compile it, so ask for wheels of its choices."""
    target = ["--python-platform", platform, "--python-version", python]
    wanted = requirements(modules_in_order(entry.entry_module), entry.needs_pdf)
    done = resolve("\n".join(wanted), *target)
    if not done.returncode:
        done = resolve(done.stdout, *target, "--only-binary", ":all:")
    return done.stderr if done.returncode else ""


def main() -> int:
    failures = 0
    for entry, platform in product(SERVERS, PLATFORMS):
        if entry.needs_pdf and platform == INTEL_MAC:
            continue
        for python in ("3.11", "3.14" if entry.needs_pdf else "3.15"):  # The ends of its range.
            error = resolution_error(entry, platform, python)
            print(f"{entry.script} on {platform}, Python {python}: {error or 'resolves'}")
            failures += bool(error)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
