"""Each server is one file that stands alone, and the copies of shared code agree."""

import ast
import os
import re
import sys
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest
from scripts.sync_blocks import blocks_of

from common.workspace import each_server
from helpers import MODULES, ROOT

pytestmark = pytest.mark.simple
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_shared_blocks_are_the_same_to_the_letter():
    copies = defaultdict(list)
    for module in MODULES:
        for name, text in blocks_of(Path(module.__file__)).items():
            copies[name].append(text)
    counts = {name: len(texts) for name, texts in copies.items()}
    assert counts == {"core": 4, "machine": 3, "search": 2, "pdf": 2}
    drifted = [name for name, texts in copies.items() if len(set(texts)) > 1]
    assert not drifted, "run: python scripts/sync_blocks.py THE_SERVER_YOU_EDITED"


def imported_packages(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


@each_server
def test_the_header_declares_all_that_the_script_imports(module):
    source = Path(module.__file__).read_text("utf-8")
    assert source.startswith("#!/usr/bin/env -S uv run --script\n")
    assert os.access(module.__file__, os.X_OK)
    header = re.search(r"(?s)# /// script\n(.*?)# ///", source)[1]
    declared = tomllib.loads(header.replace("# ", ""))["dependencies"]
    assert set(declared) <= set(PROJECT["dependencies"])
    names = {re.match(r"\w+", item)[0].replace("pyyaml", "yaml") for item in declared}
    assert set(imported_packages(source)) - sys.stdlib_module_names == names


@each_server
def test_the_wheel_has_the_script_s_name_and_version(module):
    assert PROJECT["scripts"][module.server.name] == f"{module.__name__}:main"
    assert PROJECT["version"] == module.VERSION
