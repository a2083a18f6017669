"""The manual says what the code does."""

import re
import shlex
import subprocess
import textwrap
from pathlib import Path

import pytest

from scripts import reference

from documents.samples import write_manual
from helpers import MODULES, ROOT, command, environment

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def examples(page):
    """Each command of a page's `console` blocks, with the output shown under it."""
    blocks = re.findall(r"(?ms)^ *```console\n(.*?)^ *```", page.read_text("utf-8"))
    return re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(map(textwrap.dedent, blocks)))


def page_case(page):
    """The README's examples are among the quick tests. The rest start many more commands."""
    marks = [] if page.name == "README.md" else [pytest.mark.slow]
    return pytest.param(page, id=page.name, marks=marks)


@pytest.mark.cli
@pytest.mark.parametrize("page", [*map(page_case, filter(examples, PAGES))])
def test_each_example_gives_the_output_shown(page, tmp_path):
    write_manual(tmp_path / "manual.pdf")
    commands = "".join(f'{m.server.name}() {{ {shlex.join(command(m))} "$@"; }}\n' for m in MODULES)
    env = environment({"RGA_PATH": "/no/such/rga"})  # No example may need it.
    for line, shown in examples(page):
        bash = ["bash", "-c", commands + line]
        done = subprocess.run(bash, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert (done.stdout + done.stderr).replace(str(tmp_path), "/home/me") == shown, line


@pytest.mark.simple
def test_the_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.text(), "run: make reference"


@pytest.mark.simple
def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*") if f"(docs/{page.name})" not in readme] == []


@pytest.mark.simple
def test_every_setting_is_stated_with_its_default():
    limits = (ROOT / "docs/limits.md").read_text("utf-8")
    for module in MODULES:
        for name in re.findall(r"\bMCP_[A-Z_]+", Path(module.__file__).read_text("utf-8")):
            assert f"`{name}`" in limits
        for setting in vars(module).values():
            if isinstance(setting, module.Setting):
                assert f"| `{setting.variable}` | {setting.default:,} " in limits
