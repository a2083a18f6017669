"""From a Rust path to its file, by the layout that Cargo expects."""

import posixpath
import re

from mcp_personal.references.languages.language import LibraryValue
from mcp_personal.references.project import ProjectFiles, SourceModule, folders_above, joined_path

RUST_FOLDER_MODULES = ("mod.rs", "lib.rs", "main.rs")


def rust_file_module(path: str | None) -> SourceModule | None:
    return SourceModule(path, (path,)) if path else None


def rust_parent_file(project: ProjectFiles, path: str) -> str | None:
    """The file that says `mod name;` of this one. A crate's root has none."""
    folder, name = posixpath.split(path.removesuffix("/mod.rs"))
    if name in ("lib.rs", "main.rs"):
        return None
    statement = re.compile(rf"\bmod {re.escape(name.removesuffix('.rs'))};")
    usual = [f"{folder}.rs", *(f"{folder}/{each}" for each in RUST_FOLDER_MODULES)]
    others = [
        f"{folder}/{each}" for each in sorted(project.names_in(folder)) if each.endswith(".rs")
    ]
    candidates = (each for each in (*usual, *others) if each != path and project.has_file(each))
    return next((each for each in candidates if statement.search(project.text(each))), None)


def rust_module(project: ProjectFiles, importer: str, spelling: str) -> SourceModule | None:
    """`/` is the crate, `.` the file, `..` its parent, `a/b` a child, and nothing all crates."""
    if not spelling:
        return SourceModule(importer)
    path: str | None = importer
    if spelling == "/":
        for _ in folders_above(importer):  # A bound, since two files could name each other.
            path = path and (rust_parent_file(project, path) or path)
    elif spelling.startswith(".."):
        for _ in range(spelling.count("..")):
            path = path and rust_parent_file(project, path)
    elif spelling != ".":
        folders = (importer.removesuffix(".rs"), posixpath.dirname(importer))
        endings = (".rs", "/mod.rs")
        path = project.first_file(f"{f}/{spelling}{ending}" for f in folders for ending in endings)
    return rust_file_module(path)


def rust_submodule(
    project: ProjectFiles, module: SourceModule, name: str
) -> SourceModule | LibraryValue | None:
    """A name that nothing declares may be a crate: one of the workspace, or a dependency."""
    if module.files or not name.islower():
        return None
    spelled = re.escape(name).replace("_", "[-_]")
    for manifest in project.by_name.get("Cargo.toml", []):
        text = project.text(manifest)
        if re.search(rf'\[(?:package|lib)\][^\[]*?\bname *= *"{spelled}"', text):
            own_path = re.search(r'\[lib\][^\[]*?\bpath *= *"([^"]+)"', text)
            root = joined_path(manifest, "..", own_path[1] if own_path else "src/lib.rs")
            return rust_file_module(project.first_file([root]))
    own = project.file_above(module.location, "Cargo.toml")
    listed = re.search(
        rf"(?m)^(?:\[.*dependencies\.)?{spelled}\b(.*)", project.text(own) if own else ""
    )
    return (
        LibraryValue(name, "module")
        if name in ("std", "core", "alloc") or (listed and "path" not in listed[1])
        else None
    )
