"""Write the files that are made from others: the scripts, and what names servers or the version."""

import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from scripts.joining import PACKAGE, PROJECT, ROOT, SOURCE, CannotJoinError, script_text
from scripts.servers import SERVERS, ServerEntry

PLUGIN_SUMMARY = (
    "Find files, read code, read and cite documents, and query databases and spreadsheets, all on "
    "your machine."
)


def version_module() -> str:
    about = "The release's version. `make scripts` copies it here from pyproject.toml."
    return f'"""{about}"""\n\nVERSION = "{PROJECT["version"]}"\n'


def project_file() -> str:
    """pyproject.toml, with a command for each server."""
    commands = "".join(f'{entry.command} = "{entry.stem}:main"\n' for entry in SERVERS)
    text = (ROOT / "pyproject.toml").read_text("utf-8")
    return re.sub(r"(?<=\[project\.scripts\]\n)(.+\n)*", commands, text)


def plugin_command(entry: ServerEntry) -> dict[str, object]:
    words = ["run", "--script", f"${{CLAUDE_PLUGIN_ROOT}}/{entry.script}"]
    words += ["--auto-setup", "--replies=text", *entry.flags]
    for option in entry.plugin_options:
        words += [f"{flag}={option.placeholder}" for flag in option.flag_names()]
    return {"command": "uv", "args": words}


def plugin_manifest() -> str:
    options = [option for entry in SERVERS for option in entry.plugin_options]
    manifest = {
        "name": PROJECT["name"],
        "version": PROJECT["version"],
        "description": PLUGIN_SUMMARY,
        "author": {"name": PROJECT["name"]},
        "license": PROJECT["license"],
        "userConfig": {option.name: option.declaration() for option in options},
        "mcpServers": {entry.client_name: plugin_command(entry) for entry in SERVERS},
    }
    return json.dumps(manifest, indent=2) + "\n"


def generated_files() -> Iterator[tuple[Path, str]]:
    """Each file with the text that it should have. The scripts come after the module they hold."""
    yield SOURCE / PACKAGE / "core/version.py", version_module()
    yield ROOT / "pyproject.toml", project_file()
    yield ROOT / ".claude-plugin/plugin.json", plugin_manifest()
    for entry in SERVERS:
        yield ROOT / entry.script, script_text(entry.entry_module, needs_pdf=entry.needs_pdf)


def stale_files() -> Iterator[tuple[Path, str]]:
    for path, text in generated_files():
        if not path.exists() or path.read_text("utf-8") != text:
            yield path, text


def write_scripts() -> None:
    for path, text in stale_files():
        draft = path.with_suffix(f".{os.getpid()}.tmp")  # A running server may start it again.
        draft.write_text(text, "utf-8", newline="\n")
        if text.startswith("#!"):
            draft.chmod(0o755)
        draft.replace(path)


def main(argv: Sequence[str]) -> str | None:
    try:
        if "--check" not in argv:
            write_scripts()
        elif stale := [path.name for path, _ in stale_files()]:
            return f"Stale: {', '.join(stale)}. Run `make scripts`, and commit them."
    except CannotJoinError as error:
        return str(error)
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
