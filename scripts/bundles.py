"""Write a Claude Desktop bundle for each server into dist/."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from mcp_personal.core.text import Result
from scripts.joining import PROJECT, ROOT, modules_in_order, python_range, requirements
from scripts.servers import SERVERS, ServerEntry


@dataclass(frozen=True)
class Bundle:
    entry: ServerEntry

    @property
    def script(self) -> str:
        return self.entry.script

    def arguments(self) -> list[str]:
        # `python`, so that uv takes the environment that the host built from pyproject.toml.
        words = ["run", "--directory", "${__dirname}", "python", self.script]
        words += ["--auto-setup", "--replies", "text", *self.entry.flags]
        for option in self.entry.bundle_options:
            for flag in option.flag_names():
                if option.is_folder_list:  # The host makes a word of each folder.
                    words += [flag, option.placeholder]
                else:
                    words.append(f"{flag}={option.placeholder}")
        return words

    def user_config(self) -> Result:
        config = {}
        for option in self.entry.bundle_options:
            config[option.name] = option.declaration()
            if option.is_folder_list:
                config[option.name]["required"] = True
        return config

    def manifest(self) -> Result:
        command = {"command": "uv", "args": self.arguments()}
        return {
            "manifest_version": "0.4",
            "name": self.entry.command,
            "version": PROJECT["version"],
            "description": self.entry.summary,
            "author": {"name": PROJECT["name"]},
            "license": PROJECT["license"],
            "server": {"type": "uv", "entry_point": self.script, "mcp_config": command},
            "tools": [{"name": name} for name in self.entry.load().tools],
            "user_config": self.user_config(),
        }

    def project_file(self) -> str:
        fields = {
            "name": self.entry.command,
            "version": PROJECT["version"],
            "requires-python": python_range(self.entry.needs_pdf),
            "dependencies": requirements(
                modules_in_order(self.entry.entry_module), self.entry.needs_pdf
            ),
        }
        return "[project]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in fields.items())

    def write(self, folder: Path) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{self.entry.command}.mcpb"
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            archive.writestr("manifest.json", json.dumps(self.manifest(), indent=2))
            archive.writestr("pyproject.toml", self.project_file())
            for name in (self.script, "LICENSE"):
                archive.write(ROOT / name, name)
        return path


BUNDLES = [Bundle(entry) for entry in SERVERS]

if __name__ == "__main__":
    for bundle in BUNDLES:
        print(bundle.write(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist"))
