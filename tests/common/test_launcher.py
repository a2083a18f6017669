"""A script's program is compiled once, and behaves as plain code whatever becomes of the cache."""

import json
import marshal
import os
import subprocess
import sys

import pytest

from mcp_personal.servers.fuzzy_search.main import server
from mcp_personal.system import launcher
from mcp_personal.system.paths import cache_folder
from scripts.joining import PACKAGE, ROOT, modules_in_order, script_text

from helpers import write_tree

pytestmark = pytest.mark.simple
WORDS = '"""Words."""\ndef word():\n    return "grüß"\ndef fail():\n    raise KeyError(word())\n'
MAIN = f'''"""Main."""
import gc
from {PACKAGE}.words import word
def greet():
    return ascii(word())
if __name__ == "__main__":
    print(greet(), gc.isenabled())
'''
GREETING = "'gr\\xfc\\xdf' True\n"


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write_tree(tmp_path / PACKAGE, {"main.py": MAIN, "words.py": WORDS})
    file = tmp_path / "tiny.py"
    file.write_text(script_text(f"{PACKAGE}.main", tmp_path), "utf-8")
    return file


def run(script, *words):
    argv = [sys.executable, "-B", *(words or [script])]
    done = subprocess.run(argv, cwd=script.parent, capture_output=True, text=True)
    return done.stdout + done.stderr


def kept_files():
    return list((cache_folder() / "bytecode").iterdir())


def replace_bytecode(script):
    assert run(script) == GREETING
    [file] = kept_files()
    code = marshal.dumps(compile("print('from the cache')", "", "exec"))
    launcher.save_bytecode(str(file), {b"main.py": ([], [], "", code)})
    return file


def test_a_second_start_uses_bytecode_that_is_the_user_s_alone(script):
    file = replace_bytecode(script)
    assert run(script) == "from the cache\n"
    if sys.platform != "win32":
        assert (file.stat().st_mode | file.parent.stat().st_mode) & 0o077 == 0


if sys.platform != "win32":

    def test_another_user_s_bytecode_is_not_run(script, monkeypatch):
        file = replace_bytecode(script)
        assert launcher.load_bytecode(str(file))
        monkeypatch.setattr(os, "geteuid", lambda: file.stat().st_uid + 1)
        assert launcher.load_bytecode(str(file)) is None


def test_an_update_of_the_same_size_and_time_takes_effect(script):
    assert run(script) == GREETING
    before = script.stat()
    script.write_bytes(script.read_bytes().replace("grüß".encode(), b"hello!"))
    os.utime(script, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run(script) == "'hello!' True\n"


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-9], lambda data: b"", lambda data: data.replace(b"greet", b"graet")],
)
def test_damaged_bytecode_is_made_again(script, damage):
    assert run(script) == GREETING
    [file] = kept_files()
    file.write_bytes(damage(file.read_bytes()))
    assert run(script) == GREETING
    assert launcher.load_bytecode(str(file))


def test_it_starts_where_no_cache_can_be_made(script, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(script))
    assert run(script) == GREETING


def test_the_cache_keeps_the_newest_programs(script):
    for number in range(launcher.KEPT_PROGRAMS + 3):
        script.write_bytes(script.read_bytes() + b"# %d\n" % number)
        launcher.compiled_program(str(script))
    assert len(kept_files()) == launcher.KEPT_PROGRAMS
    assert launcher.load_bytecode(launcher.bytecode_file(script.read_bytes(), str(script)))


def test_an_importer_can_replace_a_function(script):
    code = "import tiny; tiny.word = lambda: 'mine'; print(tiny.greet(), tiny.greet.__module__)"
    assert run(script, "-c", code) == "'mine' tiny\n"


def test_a_worker_runs_only_the_sections_that_it_asks_for(script):
    code = """
import types
tiny = types.ModuleType("tiny")
tiny.__file__, tiny.ON_DEMAND = "tiny.py", True
exec(open("tiny.py", "rb").read(), vars(tiny))
"""
    assert run(script, "-c", code + "tiny.fail; print('greet' in vars(tiny))") == "False\n"
    asked = "print(tiny.greet(), hasattr(tiny, 'isenabled'))"
    assert run(script, "-c", code + asked) == "'gr\\xfc\\xdf' False\n"


TOOL_MODULES = [
    module for module in modules_in_order(f"{PACKAGE}.servers.fuzzy_search.main") if module.commands
]


def test_the_banners_name_every_command():
    named = [command for module in TOOL_MODULES for command in module.commands]
    assert sorted(named) == sorted(tool.command for tool in server.tools.values())


@pytest.mark.parametrize("module", TOOL_MODULES, ids=lambda module: module.name)
def test_a_command_loads_only_its_own_tools_but_every_option(module):
    code = f"""
import json, sys
sys.argv = ["bin/mcp-fuzzy-search", {module.commands[0]!r}]
from mcp_fuzzy_search import server
print(json.dumps([list(server.commands), sorted(server.option_schemas)]))
"""
    commands, options = json.loads(run(ROOT / "mcp_fuzzy_search.py", "-c", code))
    assert (commands, options) == (["setup", *module.commands], sorted(server.option_schemas))


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_traceback_names_the_script_and_its_line_even_after_a_move(script, line_end):
    lines = script.read_bytes().splitlines()
    script.write_bytes(line_end.join(lines))
    assert run(script) == GREETING
    moved = script.rename(script.with_name("moved.py"))
    number = lines.index(b"    raise KeyError(word())") + 1
    place = f'moved.py", line {number}, in fail\n    raise KeyError(word())'
    assert place in run(moved, "-c", "import moved; moved.fail()")
