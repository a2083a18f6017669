"""From a Go import to its package's folder, and to the files there that declare a name."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from mcp_personal.references.languages.language import LibraryValue
from mcp_personal.references.project import ProjectFiles, SourceModule, joined_path

GO_OWN_PACKAGE = "."
# What stands before a name that a package declares: on its own line, or in a group.
GO_TOP_LEVEL_SHAPES = (
    r"(?:func|type|(?:var|const)(?: \w+,)*) ",
    r"(?:var|const|type) \((?:\n[^)\n].*|\n)*?\n\t(?:\w+, )*",
)
GO_METHOD_SHAPE = r"func \([^)]*\) "


def go_package_name(import_path: str) -> str:
    """By custom, `gopkg.in/yaml.v3` and `example.com/go-yaml/v2` are both `yaml`."""
    last = re.sub(r"[/.]v\d+$", "", import_path).rpartition("/")[2]
    return last.removeprefix("go-").removesuffix("-go").removesuffix(".go")


def go_package_clause(text: str) -> str:
    found = re.search(r"(?m)^package (\w+)", text)
    return found[1] if found else ""


def go_files_in(project: ProjectFiles, folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in sorted(project.names_in(folder)) if name.endswith(".go")]


def go_declaring_files(
    project: ProjectFiles, package: SourceModule, name: str, shapes: Sequence[str]
) -> Iterator[list[str]]:
    """For each shape in turn, the files of a package in which it stands before the name."""

    def is_in_package(text: str) -> bool:
        """A folder may also hold external tests, and programs that the build ignores."""
        clause = go_package_clause(text)
        return clause == package.name if package.name else not clause.endswith("_test")

    texts = {path: project.text(path) for path in go_files_in(project, package.location)}
    holding = [path for path, text in texts.items() if name in text]
    for shape in shapes:
        declaring = re.compile(rf"\n{shape}{re.escape(name)}\b")
        yield [
            path for path in holding if declaring.search(texts[path]) and is_in_package(texts[path])
        ]


def go_folders_by_manifest(project: ProjectFiles, own: str | None, spelling: str) -> Iterator[str]:
    """Where an import would be in the importer's own module, and then in the project's others."""
    is_standard = "." not in spelling.partition("/")[0]
    others = [] if own and is_standard else project.by_name.get("go.mod", [])
    for manifest in filter(None, [own, *others]):
        if module := re.search(r'(?m)^module\s+"?([^\s"]+)', project.text(manifest)):
            prefix = f"{module[1]}/".removeprefix("std/")
            if f"{spelling}/".startswith(prefix):
                yield joined_path(manifest, "..", f"{spelling}/".removeprefix(prefix))


def go_folders_by_name(project: ProjectFiles, spelling: str) -> Iterator[str]:
    """With no `go.mod`, an import can only end in the project's folder, or in one inside it."""
    parts = spelling.split("/")
    is_standard = "." not in parts[0]
    yield from (folder for folder in sorted(project.folders) if folder.endswith(f"/{spelling}"))
    for cut in range(1, len(parts) + 1):
        follows_root = parts[cut - 1] == posixpath.basename(project.root)
        if follows_root or (parts[cut:] and not is_standard):
            yield joined_path(project.root, *parts[cut:])


def go_module(project: ProjectFiles, importer: str, spelling: str) -> SourceModule | LibraryValue:
    if spelling == GO_OWN_PACKAGE:
        clause = go_package_clause(project.text(importer))
        return SourceModule(posixpath.dirname(importer), name=clause)
    own = project.file_above(importer, "go.mod")
    folders = list(go_folders_by_manifest(project, own, spelling))
    if not own:
        folders += go_folders_by_name(project, spelling)
    for folder in folders:
        if go_files_in(project, folder):
            return SourceModule(folder)
    return LibraryValue(spelling, "module")
