"""Move the version whenever the scripts change.

Claude Code updates a plugin only when its version differs from the cached one. So `release.json`
records a digest of what each version ships, and CI fails if that has changed under one version.
"""

import json
import re
import subprocess
import sys
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from scripts.joining import ROOT
from scripts.servers import SERVERS

RECORD = "scripts/release.json"
VERSION_LINE = re.compile(r'(?m)^version = "(.*)"$')


def present_release(root: Path) -> dict[str, str]:
    """The version in pyproject.toml, and a digest of the files that the plugin runs."""
    digest = sha256()
    for name in [".claude-plugin/plugin.json", *(entry.script for entry in SERVERS)]:
        digest.update((root / name).read_text("utf-8").encode())
    version = VERSION_LINE.findall((root / "pyproject.toml").read_text("utf-8"))[0]
    return {"version": version, "sha256": digest.hexdigest()}


def recorded_release(root: Path) -> dict[str, str]:
    return dict(json.loads((root / RECORD).read_text("utf-8")))


def raise_patch_number(root: Path, version: str) -> None:
    series, _, patch = version.rpartition(".")
    project = root / "pyproject.toml"
    line = f'version = "{series}.{int(patch) + 1}"'
    project.write_text(VERSION_LINE.sub(line, project.read_text("utf-8"), 1), "utf-8")


def record_release(root: Path) -> None:
    """Give changed scripts the next version, unless someone has already chosen a new one."""
    present, recorded = present_release(root), recorded_release(root)
    if present != recorded and present["version"] == recorded["version"]:
        raise_patch_number(root, present["version"])
        subprocess.run([sys.executable, "-m", "scripts.generate"], cwd=root, check=True)
    (root / RECORD).write_text(json.dumps(present_release(root), indent=2) + "\n", "utf-8")


def main(argv: Sequence[str], root: Path = ROOT) -> str | None:
    if "--check" not in argv:
        record_release(root)
    elif present_release(root) != recorded_release(root):
        return "The scripts have changed since their version was set. Run `make release`."
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
