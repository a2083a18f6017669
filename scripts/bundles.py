"""Write a Claude Desktop bundle for each server into dist/."""

import json
import sys
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from mcp_personal.core.text import Result
from mcp_personal.core.tools import Server
from mcp_personal.servers import fd_server, pdf_library, sqlite_server
from mcp_personal.servers.fuzzy_search import main as fuzzy_search
from scripts.generate import PROJECT, ROOT, SCRIPTS, modules_in_order, requirements


def folder_picker(description: str) -> Result:
    kind = {"type": "directory", "multiple": True, "required": True}
    return kind | {"title": "Folders", "description": description}


def switch(title: str, description: str) -> Result:
    return {"type": "boolean", "title": title, "description": description, "default": False}


@dataclass(frozen=True)
class Bundle:
    server: Server
    description: str
    options: dict[str, Result]  # What the user is asked, by the name of the server's option.
    flags: list[str] = field(default_factory=list)

    @property
    def script(self) -> str:
        return f"{self.server.name.replace('-', '_')}.py"

    def arguments(self) -> list[str]:
        # `python`, so that uv takes the environment that the host built from pyproject.toml.
        words = ["run", "--directory", "${__dirname}", "python", self.script]
        words += ["--auto-setup", "--replies", "text", *self.flags]
        for name, option in self.options.items():
            flag, value = f"--{name.replace('_', '-')}", f"${{user_config.{name}}}"
            words += [flag, value] if option["type"] == "directory" else [f"{flag}={value}"]
        return words

    def manifest(self) -> Result:
        command = {"command": "uv", "args": self.arguments()}
        return {
            "manifest_version": "0.4",
            "name": self.server.name,
            "version": PROJECT["version"],
            "description": self.description,
            "author": {"name": PROJECT["name"]},
            "license": PROJECT["license"],
            "server": {"type": "uv", "entry_point": self.script, "mcp_config": command},
            "tools": [{"name": name} for name in self.server.tools],
            "user_config": self.options,
        }

    def project_file(self) -> str:
        fields = {
            "name": self.server.name,
            "version": PROJECT["version"],
            "requires-python": PROJECT["requires-python"],
            "dependencies": requirements(modules_in_order(SCRIPTS[self.script])),
        }
        return "[project]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in fields.items())

    def write(self, folder: Path) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{self.server.name}.mcpb"
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            archive.writestr("manifest.json", json.dumps(self.manifest(), indent=2))
            archive.writestr("pyproject.toml", self.project_file())
            for name in (self.script, "LICENSE"):
                archive.write(ROOT / name, name)
        return path


CONFINED = {
    "folder": folder_picker("The server reads only inside these. The first is the default.")
}
BUNDLES = [
    Bundle(fd_server.server, "Find files by name.", CONFINED),
    Bundle(fuzzy_search.server, "Search and read text, code and documents.", CONFINED),
    Bundle(
        sqlite_server.server,
        "Query SQLite databases and spreadsheets.",
        CONFINED | {"allow_writes": switch("Allow writes", "Let it change SQLite databases.")},
    ),
    Bundle(
        pdf_library.server,
        "Ask questions of your documents, and get page citations.",
        {
            "library": folder_picker("The documents to index."),
            "semantic": switch("Search by meaning", "Downloads a small model once."),
            "ocr": switch("Read scans", "Downloads Tesseract once, if it is missing."),
        },
        ["--auto-index", "--file-types", "all"],
    ),
]

if __name__ == "__main__":
    for bundle in BUNDLES:
        print(bundle.write(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist"))
