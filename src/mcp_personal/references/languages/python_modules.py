"""From a Python import to its file, without running Python or knowing its `sys.path`."""

import posixpath
import sys

from mcp_personal.references.languages.language import LibraryValue
from mcp_personal.references.project import (
    ProjectFiles,
    SourceModule,
    closest_paths,
    folders_above,
    joined_path,
)

FIXTURE_MODULE = "<fixtures>"  # The files in which pytest looks for a test's fixtures.
PYTHON_MODULE_ENDINGS = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")


def python_module_at(project: ProjectFiles, location: str) -> SourceModule | None:
    """`location` is a path with no ending. A folder without `__init__.py` is a package too."""
    if file := project.first_file(location + ending for ending in PYTHON_MODULE_ENDINGS):
        return SourceModule(location, (file,))
    return SourceModule(location) if project.names_in(location) else None


def python_submodule(project: ProjectFiles, module: SourceModule, name: str) -> SourceModule | None:
    return python_module_at(project, f"{module.location}/{name}")


def python_source_roots(project: ProjectFiles, importer: str, package: str) -> list[str]:
    """What may be on `sys.path`: the folders above the importer, then any with the package."""

    def is_package(folder: str) -> bool:
        return "__init__.py" in project.names_in(folder)

    roots = []
    for folder in folders_above(importer):
        if not is_package(folder):
            roots += [folder, posixpath.join(folder, "src")]
            if len(folder) < len(project.root):
                break
    if package in sys.stdlib_module_names:
        return roots
    files = project.ending_with(f"{package}/__init__.py") + project.ending_with(f"{package}.py")
    others = {posixpath.dirname(file.removesuffix("/__init__.py")) for file in files}
    return roots + closest_paths(sorted(each for each in others if not is_package(each)), importer)


def python_module(
    project: ProjectFiles, importer: str, spelling: str
) -> SourceModule | LibraryValue | None:
    if spelling == FIXTURE_MODULE:
        shared = (posixpath.join(folder, "conftest.py") for folder in folders_above(importer))
        return SourceModule(FIXTURE_MODULE, (importer, *filter(project.has_file, shared)))
    dotted = spelling.lstrip(".")
    path = dotted.replace(".", "/")
    if dots := len(spelling) - len(dotted):
        return python_module_at(project, joined_path(importer, *[".."] * dots, path))
    package = dotted.partition(".")[0]
    roots = python_source_roots(project, importer, package) if package else []
    found = [each for root in roots if (each := python_module_at(project, f"{root}/{path}"))]
    if with_files := [each for each in found if each.files]:
        return with_files[0]
    if package in sys.stdlib_module_names:
        return LibraryValue(dotted, "module")
    if found:
        return found[0]
    # A script may have put any folder on `sys.path`.
    is_in_project = project.ending_with(f"{path}.py") or project.ending_with(f"{path}/__init__.py")
    return None if is_in_project else LibraryValue(dotted, "module")
