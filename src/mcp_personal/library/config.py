"""The library's settings, from flags and from a YAML file."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from mcp_personal.containers.input_files import CONTAINER_FAMILIES
from mcp_personal.core.arguments import check_argument
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import FILE_KINDS, KIND_BY_ENDING
from mcp_personal.core.schemas import schema_of
from mcp_personal.core.text import Result
from mcp_personal.documents.formats import has_reader
from mcp_personal.system.paths import cache_folder, expand_path, resolve_path

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
CONFIG_KEYS = {
    "library_paths": list[str],
    "index_path": str,
    "file_types": list[str],
    "auto_index": bool,
    "extraction.detect_scans": bool,
    "extraction.enable_ocr": bool,
    "extraction.ocr_language": str,
    "search.max_results": int,
    "search.min_score": float,
    "search.semantic": bool,
    "search.model": str,
}
NO_LIBRARY = (
    "No library is set. Start mcp-pdf-library with --library FOLDER, "
    "or with --config FILE that lists library_paths."
)


@dataclass(frozen=True)
class Config:
    library_paths: Sequence[Path] = ()
    index_path: Path | None = None
    detect_scans: bool = True
    enable_ocr: bool = False
    ocr_language: str = "eng"
    max_results: int = 20
    min_score: float = 0
    file_types: frozenset[str] = frozenset({"pdf"})  # Endings.
    auto_index: bool = False
    semantic: bool = False
    model: str | Path = DEFAULT_MODEL  # A name on the hub, or a folder.

    @property
    def database(self) -> Path:
        if self.index_path:
            return self.index_path / "librarian.db"
        if not self.library_paths:
            raise ToolError(NO_LIBRARY)
        folders = b"\0".join(sorted(set(map(os.fsencode, self.library_paths))))
        return cache_folder() / "library" / sha256(folders).hexdigest()[:16] / "librarian.db"


def flatten_sections(settings: dict[Any, Any]) -> Iterator[tuple[str, Any]]:
    """The settings as `section.key` and value. A section left empty has none."""
    for key, value in settings.items():
        if key not in ("extraction", "search"):
            yield str(key), value
        elif isinstance(value, dict | None):
            yield from ((f"{key}.{name}", item) for name, item in (value or {}).items())
        else:
            raise ToolError(f"{key} is a section. Indent its keys on the lines below it.")


def parse_config(content: bytes) -> Result:
    import yaml

    try:
        settings = yaml.safe_load(content) or {}
    except (yaml.YAMLError, ValueError) as error:
        raise ToolError(f"Fix its YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict):
        raise ToolError("Write it as `key: value` lines, such as `library_paths: ~/papers`.")
    values = {}
    for key, value in flatten_sections(settings):
        if key not in CONFIG_KEYS:
            raise ToolError(f"Unknown key {key}. The keys are: {', '.join(CONFIG_KEYS)}.")
        if value is not None:
            values[key.rpartition(".")[2]] = check_argument(key, value, schema_of(CONFIG_KEYS[key]))
    if values.get("min_score", 0) > 1:
        raise ToolError("search.min_score must lie between 0 and 1.")
    return values


@cache
def indexable_endings() -> frozenset[str]:
    kinds = KIND_BY_ENDING.items()
    return frozenset(
        e for e, kind in kinds if has_reader(kind) or kind.family in CONTAINER_FAMILIES
    )


def endings_to_index(file_types: Sequence[str]) -> frozenset[str]:
    """The endings that `pdf,docx` or `all` stands for. `docx` takes `docm` with it."""
    given = set(re.findall(r"[^\s,.*]+", ",".join(file_types).lower()))
    if not given or not given <= {"all", *indexable_endings()}:
        names = [kind.name for kind in FILE_KINDS if kind.name in indexable_endings()]
        raise ToolError(
            f"file_types cannot be {','.join(file_types)!r}. "
            f"Give all, or some of: {', '.join(names)}."
        )
    if "all" in given:
        return indexable_endings()
    return frozenset(other for ending in given for other in KIND_BY_ENDING[ending].endings)


def resolve_settings(settings: Result, base: Path) -> Result:
    """Settings as `Config` holds them. A folder need not exist: its drive may be unmounted."""

    def absolute(key: str, text: str) -> Path:
        if not text.strip():
            raise ToolError(f"{key} holds an empty path. Name a folder.")
        return Path(os.path.realpath(base / expand_path(text)))

    resolved = dict(settings)
    if "library_paths" in settings:
        folders = settings["library_paths"]
        resolved["library_paths"] = [absolute("library_paths", folder) for folder in folders]
    if "index_path" in settings:
        resolved["index_path"] = absolute("index_path", settings["index_path"])
    if "file_types" in settings:
        resolved["file_types"] = endings_to_index(settings["file_types"])
    if "model" in settings:
        folder = absolute("model", settings["model"])
        if folder.is_dir() or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", settings["model"]):
            resolved["model"] = folder
    return resolved


def read_config(file: Path) -> Result:
    try:
        return resolve_settings(parse_config(file.read_bytes()), file.parent)
    except (ToolError, OSError) as error:
        raise ToolError(f"Cannot use the config file {file}. {error}") from None


def load_config(file: str | None, flags: Result) -> Config:
    """The settings of a file, if there is one, and over them the flags that are not None."""
    settings = read_config(Path(os.path.abspath(expand_path(file)))) if file else {}
    given = {key: value for key, value in flags.items() if value is not None}
    config = Config(**settings | resolve_settings(given, Path()))
    if file and not config.library_paths:
        raise ToolError(f"{file} has no library_paths. Add that key, or pass --library FOLDER.")
    for folder in config.library_paths:
        resolve_path(str(folder))  # Refuses one that is outside --folder.
    return config
