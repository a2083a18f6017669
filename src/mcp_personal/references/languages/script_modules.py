"""From an import of TypeScript or JavaScript to its file: relative, by alias, or in a workspace."""

import posixpath
import re
from collections.abc import Iterator

from mcp_personal.references.languages.language import LibraryValue
from mcp_personal.references.project import ProjectFiles, SourceModule, closest_paths, joined_path

SCRIPT_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts")
MAX_EXTENDED_CONFIGS = 5
# These files allow comments, which `json` refuses, so their few settings are read by pattern.
PATH_ALIAS = re.compile(r'"([^"]+)"\s*:\s*\[\s*"([^"]+)"')
PACKAGE_ALIAS = re.compile(r'"([.#][^"]*)"\s*:\s*(?:\{[^}"]*"[^"]*"\s*:\s*)*"(\.[^"]+)"')


def json_setting(text: str, name: str) -> str:
    found = re.search(rf'(?m)(?:^|[{{,])\s*"{name}"\s*:\s*"([^"]*)"', text)
    return found[1] if found else ""


def script_file_at(project: ProjectFiles, path: str) -> str | None:
    """An import may leave out the ending, name a folder, or say `.js` for a `.ts` file."""
    stem = re.sub(r"(?:\.d)?\.[cm]?[jt]sx?$", "", path)
    endings = (start + ending for start in ("", "/index") for ending in SCRIPT_ENDINGS)
    return project.first_file([path, *(stem + ending for ending in endings)])


def aliased_paths(spelling: str, aliases: list[tuple[str, str]], folder: str) -> Iterator[str]:
    """An alias is exact, or has one star: `"@/*": "src/*"`."""
    for pattern, replacement in aliases:
        start, star, end = pattern.partition("*")
        if spelling == pattern or (star and spelling.startswith(start) and spelling.endswith(end)):
            middle = spelling[len(start) : len(spelling) - len(end)]
            yield joined_path(folder, replacement.replace("*", middle))


def configured_paths(project: ProjectFiles, importer: str, spelling: str) -> Iterator[str]:
    """Where `paths` and `baseUrl` of a tsconfig, or `imports` of a package, put a module."""
    for name in ("tsconfig.json", "jsconfig.json", "tsconfig.app.json", "tsconfig.base.json"):
        config = project.file_above(importer, name)
        for _ in range(MAX_EXTENDED_CONFIGS):
            if not config:
                break
            text = project.text(config)
            base = joined_path(config, "..", json_setting(text, "baseUrl"))
            yield from aliased_paths(
                spelling, PATH_ALIAS.findall(text.partition('"paths"')[2]), base
            )
            if json_setting(text, "baseUrl"):
                yield joined_path(base, spelling)
            extended = joined_path(config, "..", json_setting(text, "extends"))
            config = project.first_file([extended, f"{extended}.json"])
    if spelling.startswith("#") and (manifest := project.file_above(importer, "package.json")):
        aliases = PACKAGE_ALIAS.findall(project.text(manifest))
        yield from aliased_paths(spelling, aliases, posixpath.dirname(manifest))


def workspace_paths(project: ProjectFiles, importer: str, spelling: str) -> Iterator[str]:
    """Where the source may be of a package that the project itself holds."""
    parts = spelling.split("/")
    package = "/".join(parts[: 2 if spelling.startswith("@") else 1])
    inner = spelling[len(package) :]
    manifests = [
        manifest
        for manifest in (
            project.file_above(importer, "package.json"),
            *project.by_name.get("package.json", []),
        )
        if manifest and json_setting(project.text(manifest), "name") == package
    ]
    for manifest in closest_paths(manifests, importer)[:1]:
        folder, text = posixpath.dirname(manifest), project.text(manifest)
        entries = [*aliased_paths(f".{inner}", PACKAGE_ALIAS.findall(text), folder)]
        if not inner:
            entries.append(joined_path(folder, json_setting(text, "main")))
        for entry in entries:  # It names the built file, whose source is usually under `src`.
            built = entry[len(folder) :]
            yield folder + re.sub(
                r"^/(?:dist|build|lib|out)(?:/(?:types|esm|cjs))?/", "/src/", built
            )
        yield from (f"{folder}/src{inner}", *entries, folder + inner)


def script_module(
    project: ProjectFiles, importer: str, spelling: str
) -> SourceModule | LibraryValue | None:
    """An empty spelling is the importer itself."""
    spelling = spelling.partition("?")[0]
    if not spelling:
        paths = [importer]
    elif spelling.startswith("."):
        paths = [joined_path(importer, "..", spelling)]
    else:
        paths = [
            *configured_paths(project, importer, spelling),
            *workspace_paths(project, importer, spelling),
        ]
    if alias := re.match(r"[@~]/|\$(?=lib)", spelling):  # Bundlers point these at the source.
        package = posixpath.dirname(
            project.file_above(importer, "package.json") or f"{project.root}/"
        )
        paths += [joined_path(package, folder, spelling[alias.end() :]) for folder in ("src", ".")]
    for path in paths:
        if file := script_file_at(project, path):
            return SourceModule(file, (file,))
    return LibraryValue(spelling, "module") if is_installed(project, importer, spelling) else None


def is_installed(project: ProjectFiles, importer: str, spelling: str) -> bool:
    """Whether an import that leads to no file is a library's, and not a build's alias."""
    if spelling.startswith((".", "/", "#", "~", "@/", "$")):
        return False
    if any(workspace_paths(project, importer, spelling)):
        return False
    last = spelling.rpartition("/")[2].lstrip("@")
    has_namesake = any(f"{last}{ending}" in project.by_name for ending in SCRIPT_ENDINGS) or any(
        folder.endswith(f"/{last}") for folder in project.folders
    )
    manifest = project.file_above(importer, "package.json")
    package = "/".join(spelling.split("/")[: 2 if spelling.startswith("@") else 1])
    is_listed = bool(manifest and json_setting(project.text(manifest), re.escape(package)))
    return is_listed or ":" in spelling or not has_namesake
