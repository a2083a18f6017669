"""The package keeps its layers, and the generator joins it into scripts that stand alone."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from scripts import joining, release
from scripts.joining import LAUNCHER, PACKAGE, PROJECT, SOURCE, CannotJoinError, Module
from scripts.servers import SERVERS

from common.workspace import each_server
from helpers import ROOT, write_tree

pytestmark = pytest.mark.simple
# Each package may import those named, and whatever they may.
LAYERS = {
    "core": [],
    "system": ["core"],
    "search": ["system"],
    "words": ["core"],
    "history": ["code"],
    "code": ["search", "words", "containers"],
    "code_search": ["code", "history"],
    "references": ["code"],
    "containers": ["system"],
    "tables": ["system"],
    "documents": ["containers", "tables"],
    "document_search": ["documents", "search"],
    "library": ["documents", "words"],
    "sqlite": ["documents"],
    "servers": ["code_search", "references", "document_search", "library", "sqlite"],
}
FILES = sorted(SOURCE.rglob("*.py"))
SOURCES = [
    Module.read(".".join(file.relative_to(SOURCE).with_suffix("").parts))
    for file in FILES
    if file.name != "__init__.py"
]


def layer_of(name):
    return name.split(".")[1]


def allowed_for(layer):
    return {layer}.union(*map(allowed_for, LAYERS[layer]))


def test_imports_follow_the_layers():
    upward = [
        f"{module.name} imports {needed}"
        for module in SOURCES
        for needed in module.needs
        if layer_of(needed) not in allowed_for(layer_of(module.name))
    ]
    assert SOURCES and upward == []


def test_only_the_adapter_knows_the_sdk():
    users = [m.name for m in SOURCES if re.search(r"(?m)^\s*(from|import) mcp\b", m.text)]
    assert users == [f"{PACKAGE}.core.mcp_adapter"]


def test_a_name_means_one_thing_in_the_whole_package():
    joining.check_names([module for module in SOURCES if layer_of(module.name) != "servers"])


def test_every_module_says_what_it_is_for():
    assert [file for file in FILES if not file.read_text("utf-8").startswith('"""')] == []


def test_every_module_and_dependency_is_in_some_script():
    used = [m for entry in SERVERS for m in joining.modules_in_order(entry.entry_module)]
    assert {module.name for module in SOURCES} == {module.name for module in used} | {LAUNCHER}
    assert set(joining.requirements(used)) == set(PROJECT["dependencies"])


@each_server
def test_a_script_is_executable_and_declares_bounded_dependencies(module):
    source = Path(module.__file__).read_text("utf-8")
    assert source.startswith("#!/usr/bin/env -S uv run --script\n")
    assert os.access(module.__file__, os.X_OK)
    assert not re.search(rf"(?m)^\s*(from|import) {PACKAGE}", source)
    header = tomllib.loads(re.search(r"(?s)# /// script\n(.*?)# ///", source)[1].replace("# ", ""))
    assert header["dependencies"]
    assert all("<" in bound for bound in [header["requires-python"], *header["dependencies"]])


@each_server
def test_the_wheel_has_the_script_s_name_and_version(module):
    assert PROJECT["scripts"][module.server.name] == f"{module.__name__}:main"
    assert PROJECT["version"] == module.VERSION


def joined(folder, **modules):
    write_tree(folder / PACKAGE, {f"{name}.py": text for name, text in modules.items()})
    return joining.script_text(f"{PACKAGE}.a", folder)


def test_joined_modules_run_as_the_package_would(tmp_path):
    a = f'"""A."""\nimport os\nfrom {PACKAGE}.b import twice\nprint(twice(os.sep))\n'
    b = '"""B."""\nimport os\nfrom operator import mul\ndef twice(x):\n    return mul(x, 2)\n'
    script = joined(tmp_path, a=a, b=b)
    assert "# Needs: b.py\n" in script and "# === b.py ==" in script
    (file := tmp_path / "script.py").write_text(script)
    assert subprocess.check_output([sys.executable, "-I", file], text=True) == "//\n"


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        (f"from {PACKAGE}.b import x", f"from {PACKAGE}.a import y", "cycle"),
        (f"from {PACKAGE}.b import x\ndef y(): ...", "x, y = 1, 2", "`y` comes from both"),
        (f"from {PACKAGE}.b import x\nfrom re import escape", "from html import escape", "both"),
        ("def filter(): ...", "", "Python itself"),
        (f"from {PACKAGE}.b import x as y", "x = 1", "alias"),
        (f"import {PACKAGE}.b", "", "alias"),
        (f"def f():\n    from {PACKAGE}.b import x", "x = 1", "at the top"),
        ("def f():\n    global x", "", "`global`"),
        ("x = '''text'''", "", "would end"),
        ("def f():\n    import flask", "", "Add flask"),
    ],
)
def test_what_would_change_its_meaning_is_refused(tmp_path, a, b, reason):
    with pytest.raises(CannotJoinError, match=reason):
        joined(tmp_path, a=a, b=b)


@pytest.mark.slow
def test_a_change_fails_the_checks_until_the_scripts_and_the_version_follow(tmp_path):
    for name in ("src", "scripts", ".claude-plugin"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for file in [ROOT / "pyproject.toml", *ROOT.glob("mcp_*.py")]:
        shutil.copy(file, tmp_path)

    def generate(*words):
        argv = [sys.executable, "-m", "scripts.generate", *words]
        return subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True).stderr

    before = release.present_release(tmp_path)
    (tmp_path / release.RECORD).write_text(json.dumps(before))
    assert release.main(["--check"], tmp_path) is None
    with (tmp_path / "src" / PACKAGE / "servers/fd_server.py").open("a") as source:
        source.write("# A change.\n")
    assert generate("--check").startswith("Stale: mcp_fd_server.py. ")
    assert generate() == "" and "make release" in release.main(["--check"], tmp_path)
    assert release.main([], tmp_path) is None and release.main(["--check"], tmp_path) is None
    version = release.recorded_release(tmp_path)["version"]
    assert version != before["version"]
    assert f'"version": "{version}"' in (tmp_path / ".claude-plugin/plugin.json").read_text()
    assert f'VERSION = "{version}"' in (tmp_path / "mcp_pdf_library.py").read_text()
