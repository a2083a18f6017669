"""The one list of servers. The scripts, commands, plugin, bundles, demo and tests come from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcp_personal.core.tools import Server


@dataclass(frozen=True)
class HostOption:
    """Something that the plugin or a bundle asks its user, and passes on as a flag."""

    name: str
    title: str
    description: str
    default: bool | str | None = None  # None for a list of folders.
    flags: Sequence[str] = ()  # The flags that get the answer, if not the one of the same name.

    @property
    def is_folder_list(self) -> bool:
        return self.default is None

    @property
    def placeholder(self) -> str:
        return f"${{user_config.{self.name}}}"

    def flag_names(self) -> Sequence[str]:
        return self.flags or [f"--{self.name.replace('_', '-')}"]

    def declaration(self) -> dict[str, Any]:
        about = {"title": self.title, "description": self.description}
        if self.is_folder_list:
            return {"type": "directory", "multiple": True, **about}
        kind = "boolean" if isinstance(self.default, bool) else "string"
        return {"type": kind, "default": self.default, **about}


@dataclass(frozen=True)
class ServerEntry:
    command: str
    module: str  # Below mcp_personal.servers.
    client_name: str  # What clients list it as.
    summary: str
    plugin_options: Sequence[HostOption]
    bundle_options: Sequence[HostOption]
    flags: Sequence[str] = ()  # What the plugin, its bundle and the demo always pass.
    needs_pdf: bool = True  # If not, it also runs where PyMuPDF has no wheel.

    @property
    def stem(self) -> str:
        return self.command.replace("-", "_")

    @property
    def script(self) -> str:
        return f"{self.stem}.py"

    @property
    def entry_module(self) -> str:
        return f"mcp_personal.servers.{self.module}"

    def load(self) -> "Server":
        server: Server = import_module(self.entry_module).server
        return server


ANY_FOLDERS = HostOption(
    "folders",
    "Allowed folders",
    "Search and SQLite stay inside these, and start in the first. Leave empty for no limit.",
    flags=["--folder"],
)
OWN_FOLDERS = HostOption(
    "folder", "Folders", "The server reads only inside these. The first is the default."
)
LIBRARY = HostOption(
    "library", "Library folders", "Documents to index for questions with page citations."
)
CONFINED_LIBRARY = HostOption(
    "library",
    "Folders",
    "The documents to index. The server reads only inside these.",
    flags=["--library", "--folder"],
)
TOOLS = HostOption(
    "tools",
    "Tools to list",
    "all, or short to leave out those that another tool covers, which saves tokens.",
    default="all",
)
TOTALS = HostOption(
    "totals",
    "Totals of a text search",
    "exact, or at-least to stop counting once a page is full, which is faster in a large tree.",
    default="exact",
)
SEMANTIC = HostOption(
    "semantic", "Search the library by meaning", "Downloads a small model once.", default=False
)
OCR = HostOption("ocr", "Read scans", "Downloads Tesseract once, if it is missing.", default=False)
WRITES = HostOption(
    "allow_writes", "Allow SQLite writes", "Let the SQLite server change databases.", default=False
)
EXPORT = HostOption(
    "allow_export", "Allow exports", "Let the SQLite server save rows as new files.", default=False
)

SERVERS = (
    ServerEntry(
        "mcp-fd-server",
        "fd_server",
        "file-search",
        "Find files by name.",
        plugin_options=[ANY_FOLDERS, TOOLS],
        bundle_options=[OWN_FOLDERS, TOOLS],
        needs_pdf=False,
    ),
    ServerEntry(
        "mcp-fuzzy-search",
        "fuzzy_search.main",
        "fuzzy-search",
        "Search and read text, code and documents.",
        plugin_options=[ANY_FOLDERS, TOOLS, TOTALS],
        bundle_options=[OWN_FOLDERS, TOOLS, TOTALS],
    ),
    ServerEntry(
        "mcp-sqlite-server",
        "sqlite_server",
        "sqlite",
        "Query SQLite databases and spreadsheets.",
        plugin_options=[ANY_FOLDERS, WRITES, EXPORT, TOOLS],
        bundle_options=[OWN_FOLDERS, WRITES, EXPORT, TOOLS],
        needs_pdf=False,
    ),
    ServerEntry(
        "mcp-pdf-library",
        "pdf_library",
        "pdf-library",
        "Ask questions of your documents, and get page citations.",
        plugin_options=[LIBRARY, SEMANTIC, TOOLS],
        bundle_options=[CONFINED_LIBRARY, SEMANTIC, OCR, TOOLS],
        flags=["--auto-index", "--file-types=all"],
    ),
)
