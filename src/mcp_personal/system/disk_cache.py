"""Keeps extracted text on disk, within a bound.

Any process may remove or cut any entry at any time, so an entry is one file that is read at one
go, and that begins with its own length.
"""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from tempfile import mkstemp

from mcp_personal.core.calls import warn
from mcp_personal.core.settings import Setting
from mcp_personal.system.paths import cache_folder

DOCUMENT_CACHE = Setting("MCP_DOCUMENT_CACHE_MB", 1_000)
LENGTH_DIGITS = 12


@dataclass
class TextCache:
    folder: str = field(default_factory=lambda: str(cache_folder() / "documents"))
    has_grown: bool = False

    def load(self, name: str) -> bytes | None:
        path = os.path.join(self.folder, name)
        try:
            with open(path, "rb", buffering=0) as file:
                length, data = file.read(LENGTH_DIGITS), file.readall()
        except OSError:
            return None
        with suppress(OSError):
            os.utime(path)
        return data if length == b"%0*d" % (LENGTH_DIGITS, len(data)) else None

    def save(self, name: str, data: bytes) -> None:
        draft = ""
        try:
            if not os.path.exists(self.folder):
                os.makedirs(self.folder, mode=0o700, exist_ok=True)
            descriptor, draft = mkstemp(dir=self.folder)
            with open(descriptor, "wb") as file:
                file.writelines([b"%0*d" % (LENGTH_DIGITS, len(data)), data])
            os.replace(draft, os.path.join(self.folder, name))
            self.has_grown = True
        except (FileNotFoundError, FileExistsError):
            pass  # The cache is being cleared.
        except OSError as error:
            warn(
                f"Cannot write to the cache, {self.folder}: {error.strerror}. The search is "
                "whole, but the next one will read the documents again."
            )
            with suppress(OSError):
                os.remove(draft)

    def trim(self, keep: Collection[str]) -> None:
        """Drop the entries that were used longest ago, down to the bound."""
        entries = []
        with suppress(OSError), os.scandir(self.folder) as listing:
            for entry in listing:
                with suppress(OSError):
                    if entry.is_dir(follow_symlinks=False):  # As version 1.0 made them.
                        shutil.rmtree(entry.path)
                    else:
                        status = entry.stat()
                        entries.append((status.st_mtime_ns, status.st_size, entry.name))
        excess = sum(size for _, size, _ in entries) - DOCUMENT_CACHE.read() * 1e6
        for _, size, name in sorted(entries):
            if excess > 0 and name not in keep:
                with suppress(OSError):
                    os.remove(os.path.join(self.folder, name))
                excess -= size
