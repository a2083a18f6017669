"""The library's settings, from flags and from a YAML file."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from mcp_personal.core.arguments import check_argument
from mcp_personal.core.errors import ToolError
from mcp_personal.core.schemas import schema_of
from mcp_personal.core.text import Result
from mcp_personal.system.paths import cache_folder

CONFIG_KEYS = {
    "library_paths": list[str],
    "index_path": str,
    "extraction.detect_scans": bool,
    "extraction.enable_ocr": bool,
    "extraction.ocr_language": str,
    "search.max_results": int,
    "search.min_score": float,
}
NO_LIBRARY = (
    "No library is set. Start mcp-pdf-library with --library FOLDER, "
    "or with --config FILE that lists library_paths."
)


@dataclass
class Config:
    library_paths: Sequence[Path] = ()
    index_path: Path | None = None
    detect_scans: bool = True
    enable_ocr: bool = False
    ocr_language: str = "eng"
    max_results: int = 20
    min_score: float = 0

    @property
    def database(self) -> Path:
        if self.index_path:
            return self.index_path / "librarian.db"
        if not self.library_paths:
            raise ToolError(NO_LIBRARY)
        folders = b"\0".join(sorted(set(map(os.fsencode, self.library_paths))))
        return cache_folder() / "library" / sha256(folders).hexdigest()[:16] / "librarian.db"


CONFIG = Config()


def dotted(settings: dict[Any, Any]) -> Iterator[tuple[str, Any]]:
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
    for key, value in dotted(settings):
        if key not in CONFIG_KEYS:
            raise ToolError(f"Unknown key {key}. The keys are: {', '.join(CONFIG_KEYS)}.")
        if value is not None:
            values[key.rpartition(".")[2]] = check_argument(key, value, schema_of(CONFIG_KEYS[key]))
    if values.get("min_score", 0) > 1:
        raise ToolError("search.min_score must lie between 0 and 1.")
    return values


def folders_in(settings: Result, base: Path) -> Result:
    """`settings` with its paths made absolute. They need not exist: a drive may be unmounted."""

    def resolved(key: str, text: str) -> Path:
        if not text.strip():
            raise ToolError(f"{key} holds an empty path. Name a folder.")
        return Path(os.path.realpath(base / os.path.expanduser(text)))

    paths: Result = {}
    if "library_paths" in settings:
        paths["library_paths"] = [resolved("library_paths", p) for p in settings["library_paths"]]
    if "index_path" in settings:
        paths["index_path"] = resolved("index_path", settings["index_path"])
    return settings | paths


def read_config(file: Path) -> Result:
    try:
        return folders_in(parse_config(file.read_bytes()), file.parent)
    except (ToolError, OSError) as error:
        raise ToolError(f"Cannot use the config file {file}. {error}") from None
