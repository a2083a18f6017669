"""The projects on which `find_references` is judged, and their judges' answers, which are kept.

It needs go, node, npm, uv and a JDK. `BENCH_CHANGES` names a folder with `hono.bundle`,
`httpx.bundle` and `gson.bundle`; without it, those three are left out.
"""

import json
import os
import sys
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scripts.bench.harness import CORPORA, program, run
from scripts.bench.history import cloned

JUDGES = Path(__file__).parent / "references_judges"
JUDGED = CORPORA / "references"


def npm_tool(package: str) -> Path:
    """The `node_modules` that holds a package, installed on first use."""
    folder = JUDGED / "tools" / package.rpartition("/")[2]
    if not folder.exists():
        run(program("npm"), "install", "--silent", "--prefix", folder, package)
    return folder / "node_modules"


def npm_source(package: str, inner: str, options: dict[str, object] | None = None) -> Path:
    folder = JUDGED / package
    if not folder.exists():
        JUDGED.mkdir(parents=True, exist_ok=True)
        packed = JUDGED / run(program("npm"), "pack", "-s", package, cwd=JUDGED).decode().strip()
        with tarfile.open(packed) as archive:
            archive.extractall(folder, filter="data")
        if options:
            (folder / "package/tsconfig.json").write_text(json.dumps({"compilerOptions": options}))
    return folder / "package" / inner


def pypi_source(*packages: str) -> Path:
    folder = JUDGED / packages[0]
    if not folder.exists():
        install = ("pip", "install", "--quiet", "--no-deps", "--python", sys.executable)
        run(os.environ.get("UV") or program("uv"), *install, "--target", folder, *packages)
    return folder


def go_source(package: str) -> Path:
    return Path(run(program("go"), "env", "GOROOT").decode().strip(), "src", package).resolve()


def bundled(name: str) -> Path | None:
    folder = os.environ.get("BENCH_CHANGES")
    return cloned(Path(folder, f"{name}.bundle")) if folder else None


def ask_go(root: Path) -> bytes:
    return run(program("go"), "run", JUDGES / "judge.go", root)


def ask_typescript(root: Path) -> bytes:
    modules = f"NODE_PATH={npm_tool('typescript@5')}"
    return run("env", modules, program("node"), JUDGES / "judge.cjs", root)


def ask_jedi(root: Path) -> bytes:
    modules = f"PYTHONPATH={pypi_source('jedi', 'parso')}"
    return run("env", modules, sys.executable, JUDGES / "jedi_judge.py", root)


def ask_javac(root: Path) -> bytes:
    return run(program("java"), JUDGES / "Judge.java", root)


@dataclass(frozen=True)
class JudgedProject:
    name: str
    judge: str
    folder: Callable[[], Path | None]
    ask: Callable[[Path], bytes]
    is_held_out: bool = False  # No miss on it was read while the resolver was written.

    def answers(self, root: Path) -> dict[str, Any]:
        kept = JUDGED / f"{self.name.replace('/', '-')}.json"
        if not kept.exists():
            JUDGED.mkdir(parents=True, exist_ok=True)
            kept.write_text(json.dumps(json.loads(self.ask(root))))
        return dict(json.loads(kept.read_bytes()))


ZOD_OPTIONS = {"strict": True, "customConditions": ["@zod/source"]}  # Its tests import it by name.
PROJECTS = (
    JudgedProject("net/http", "go/types", lambda: go_source("net/http"), ask_go),
    JudgedProject("hono", "tsc", lambda: bundled("hono"), ask_typescript),
    JudgedProject(
        "zod", "tsc", lambda: npm_source("zod@3.25.76", "src", ZOD_OPTIONS), ask_typescript
    ),
    JudgedProject("ESLint", "tsc", lambda: npm_source("eslint@8.57.0", "lib"), ask_typescript),
    JudgedProject("httpx", "jedi", lambda: bundled("httpx"), ask_jedi),
    JudgedProject("Scrapy", "jedi", lambda: pypi_source("scrapy==2.5.1"), ask_jedi),
    JudgedProject("gson", "javac", lambda: bundled("gson"), ask_javac),
    JudgedProject("go/...", "go/types", lambda: go_source("go"), ask_go, is_held_out=True),
    JudgedProject(
        "RxJS", "tsc", lambda: npm_source("rxjs@7.8.1", "src"), ask_typescript, is_held_out=True
    ),
    JudgedProject("Rich", "jedi", lambda: pypi_source("rich==13.9.4"), ask_jedi, is_held_out=True),
)
