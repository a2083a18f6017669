"""Lay the package's modules end to end into one self-contained script."""

import ast
import builtins
import json
import re
import sys
import textwrap
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE = ROOT / "src"
PACKAGE = "mcp_personal"
LAUNCHER = f"{PACKAGE}.system.launcher"
PROGRAM_QUOTES = "'''"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
# PyMuPDF has no wheel for Intel Macs, and onnxruntime, which it needs, none for Python 3.15.
WHERE_PDF_WORKS = (
    "python_version < '3.15' and (sys_platform != 'darwin' or platform_machine != 'x86_64')"
)
PYTHONS_WITHOUT_PDF = ">=3.11,<3.16"
# Where what is installed has another name than what is imported.
DISTRIBUTIONS = {
    "anydoc": "firecrawl-anydoc",
    "arro3": "arro3-io",
    "msoffcrypto": "msoffcrypto-tool",
    "oxmsg": "python-oxmsg",
    "PIL": "pillow",
    "rattler": "py-rattler",
    "Stemmer": "pystemmer",
    "yaml": "pyyaml",
}

Import = ast.Import | ast.ImportFrom


class CannotJoinError(Exception):
    """The modules would mean something else, or nothing, once they share one namespace."""


def imported_modules(node: Import) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return ["." * node.level + (node.module or "")]


def is_internal(node: Import) -> bool:
    return any(name.partition(".")[0] in (PACKAGE, "") for name in imported_modules(node))


def defined_names(node: ast.AST) -> Iterator[str]:
    """The names that a top-level statement binds, other than by importing."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.comprehension | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from defined_names(child)


def section_title(module: str) -> str:
    return module.removeprefix(f"{PACKAGE}.").replace(".", "/") + ".py"


def banner_lines(label: str, words: Iterable[str]) -> list[str]:
    """A list that the launcher reads."""
    lines = textwrap.wrap(" ".join(words), 88, break_on_hyphens=False)
    return [f"# {label}: {line}" for line in lines]


@dataclass(frozen=True)
class Module:
    name: str
    text: str

    @classmethod
    def read(cls, name: str, source: Path = SOURCE) -> "Module":
        return cls(name, (source / f"{name.replace('.', '/')}.py").read_text("utf-8"))

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.text, self.name)

    @cached_property
    def top_imports(self) -> list[Import]:
        return [node for node in self.tree.body if isinstance(node, Import)]

    @cached_property
    def all_imports(self) -> list[Import]:
        return [node for node in ast.walk(self.tree) if isinstance(node, Import)]

    @property
    def needs(self) -> list[str]:
        """The package's modules that this one imports."""
        return [imported_modules(node)[0] for node in self.top_imports if is_internal(node)]

    @property
    def commands(self) -> list[str]:
        """The subcommands of the tools that this module declares."""
        functions = [node for node in self.tree.body if isinstance(node, ast.FunctionDef)]
        return [
            ast.literal_eval(call.args[0])
            for function in functions
            for call in function.decorator_list
            if isinstance(call, ast.Call) and any(word.arg == "example" for word in call.keywords)
        ]

    def check(self) -> None:
        for node in filter(is_internal, self.all_imports):
            place = f"{self.name}, line {node.lineno}"
            if node not in self.top_imports:
                raise CannotJoinError(f"{place}: import the package's modules at the top.")
            if isinstance(node, ast.Import) or node.level or any(a.asname for a in node.names):
                raise CannotJoinError(f"{place}: write `from {PACKAGE}.x.y import name`, no alias.")
        if any(isinstance(node, ast.Global) for node in ast.walk(self.tree)):
            raise CannotJoinError(f"{self.name}: do without `global`.")
        if PROGRAM_QUOTES in self.text:
            raise CannotJoinError(f"{self.name}: {PROGRAM_QUOTES} would end the script's program.")

    def meanings(self) -> Iterator[tuple[str, str]]:
        """Each top-level name, and where its value comes from."""
        for node in self.tree.body:
            yield from ((name, self.name) for name in defined_names(node))
            if isinstance(node, ast.Import):
                yield from ((a.asname or a.name, f"import {a.name}") for a in node.names)
            elif isinstance(node, ast.ImportFrom) and not is_internal(node):
                yield from ((a.asname or a.name, f"{node.module}.{a.name}") for a in node.names)

    def section(self) -> str:
        """A banner with the docstring and what the launcher must know, then the code."""
        heading = [node for node in self.tree.body[:1] if ast.get_docstring(self.tree)]
        nodes = [*heading, *filter(is_internal, self.top_imports)]
        dropped = {n for node in nodes for n in range(node.lineno, (node.end_lineno or 0) + 1)}
        lines = enumerate(self.text.split("\n"), 1)
        code = "\n".join(line for number, line in lines if number not in dropped).strip()
        title = f"# === {section_title(self.name)} ".ljust(100, "=")
        about = [f"# {line}".rstrip() for line in (ast.get_docstring(self.tree) or "").splitlines()]
        needs = banner_lines("Needs", map(section_title, self.needs))
        commands = banner_lines("Commands", self.commands)
        return "\n".join([title, *about, *needs, *commands, "", code])


def modules_in_order(entry: str, source: Path = SOURCE) -> list[Module]:
    """The modules that `entry` needs, in the order in which Python would run them."""
    ordered: dict[str, Module] = {}

    def visit(name: str, importers: Sequence[str]) -> None:
        if name in importers:
            raise CannotJoinError(f"An import cycle: {' -> '.join([*importers, name])}")
        if name not in ordered:
            module = Module.read(name, source)
            module.check()
            for needed in module.needs:
                visit(needed, [*importers, name])
            ordered[name] = module

    visit(entry, [])
    return list(ordered.values())


def check_names(modules: Sequence[Module]) -> None:
    origins = {name: "Python itself" for name in vars(builtins) if not name.startswith("_")}
    for module in modules:
        for name, origin in module.meanings():
            if origins.setdefault(name, origin) != origin:
                raise CannotJoinError(f"`{name}` comes from both {origins[name]} and {origin}.")


def python_range(needs_pdf: bool) -> str:
    return str(PROJECT["requires-python"]) if needs_pdf else PYTHONS_WITHOUT_PDF


def requirements(modules: Sequence[Module], needs_pdf: bool = True) -> list[str]:
    """The project's dependencies that the modules import, with their bounds."""
    declared = {re.split(r"[^\w-]", item)[0]: item for item in PROJECT["dependencies"]}
    nodes = [node for module in modules for node in module.all_imports]
    packages = {name.partition(".")[0] for node in nodes for name in imported_modules(node)}
    outside = packages - sys.stdlib_module_names - {PACKAGE}
    names = sorted(DISTRIBUTIONS.get(package, package.replace("_", "-")) for package in outside)
    if unknown := [name for name in names if name not in declared]:
        raise CannotJoinError(f"Add {', '.join(unknown)} to the dependencies in pyproject.toml.")
    # A dependency with a marker is a bound, for one platform, on what the SDK brings.
    platform_bounds = [item for item in declared.values() if ";" in item]
    if not needs_pdf:
        declared["pymupdf"] += f"; {WHERE_PDF_WORKS}"
    return [declared[name] for name in names] + platform_bounds


def script_text(entry: str, source: Path = SOURCE, needs_pdf: bool = True) -> str:
    modules = modules_in_order(entry, source)
    launcher = Module.read(LAUNCHER)
    check_names([launcher, *modules])
    header = [
        "#!/usr/bin/env -S uv run --script",
        "# /// script",
        f'# requires-python = "{python_range(needs_pdf)}"',
        "# dependencies = [",
        *(f"#     {json.dumps(item)}," for item in requirements(modules, needs_pdf)),
        "# ]",
        "# ///",
        f"# Generated by `make scripts`. Do not edit: each banner names a file in src/{PACKAGE}/.",
        f'"""{ast.get_docstring(modules[-1].tree)}\n"""',
    ]
    parts = [
        "\n".join(header),
        launcher.section(),
        "launch(__file__, globals())",
        f"# The program: plain Python, from here to the end of the file.\nr{PROGRAM_QUOTES}",
        *(module.section() for module in modules),
    ]
    return "\n\n\n".join(parts) + f"\n{PROGRAM_QUOTES}\n"
