"""The cache of extracted text."""

import json
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.settings import Setting
from mcp_personal.core.text import Result
from mcp_personal.core.text_repair import as_typed
from mcp_personal.core.tools import VERSION
from mcp_personal.documents.readers import RGA_TYPES, PlacedText, Reader, reader_for, type_of
from mcp_personal.system.programs import find_program

MAX_EXTRACTED_CHARS = 200_000_000


DOCUMENT_CACHE = Setting("MCP_DOCUMENT_CACHE_MB", 1_000)


# A document's entry is a folder that holds its `text`, the `places` at which each page or member
# begins, and its `problem`, if any. Content search then runs on the texts.


def entry_name(path: Path, installed: Collection[str]) -> str:
    # A SQLite database keeps its latest changes in a second file.
    files = [str(path), *filter(os.path.exists, [f"{path}-wal"])]
    stamps = [(status.st_size, status.st_mtime_ns) for status in map(os.stat, files)]
    return sha256(ascii([VERSION, str(path), stamps, installed]).encode()).hexdigest()[:32]


def write_entry(folder: Path, passages: Iterable[PlacedText]) -> None:
    places: list[tuple[int, Result]] = []
    number, size, problem = 1, 0, ""
    with open(folder / "text", "w", encoding="utf-8", newline="\n") as file:
        try:
            for place, text in passages:
                if (size := size + len(text)) > MAX_EXTRACTED_CHARS:
                    raise ToolError(f"Only {MAX_EXTRACTED_CHARS:,} characters were searched.")
                if not places or places[-1][1] != place:
                    places.append((number, place))
                lines = as_typed(text).replace("\0", " ").removesuffix("\n") + "\n"
                file.write(lines)
                number += lines.count("\n")
                size -= len(text) * text.isspace()
        except ToolError as error:
            CALL.get().check()
            problem = str(error)
    if not size and not problem:
        problem = "It has no text."
    (folder / "places").write_text(json.dumps(places))
    (folder / "problem").write_text(json.dumps(problem))


def extract(path: Path, reader: Reader, entry: Path) -> None:
    """Fill a cache entry, which appears whole or not at all."""
    CALL.get().check()
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=entry.parent) as draft:
        try:
            write_entry(Path(draft), reader(path))
            os.rename(draft, entry)
        except OSError as error:
            if not entry.exists():  # Else another call was first.
                warn(f"Skipped {path}: {error.strerror}. Try again.")


def extract_all(jobs: Sequence[Callable[[], None]]) -> None:
    call = CALL.get()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for done, job in enumerate([pool.submit(copy_context().run, job) for job in jobs]):
            call.progress(done, len(jobs), f"Reading document {done + 1} of {len(jobs)}")
            try:
                job.result()
            except ToolError as error:
                raise ToolError(f"{error} What was read is kept: call again to go on.") from None


def trim_cache(store: Path, keep: Collection[str]) -> None:
    """Drop the entries that were used longest ago, down to the cache's bound."""
    entries = []
    for entry in store.iterdir():
        with suppress(OSError):
            size = sum(file.stat().st_size for file in entry.iterdir())
            entries.append((entry.name in keep, entry.stat().st_mtime, size, entry))
    excess = sum(size for _, _, size, _ in entries) - DOCUMENT_CACHE.read() * 1e6
    for needed, _, size, entry in sorted(entries):
        if excess > 0 and not needed:
            shutil.rmtree(entry, ignore_errors=True)
            excess -= size


def cached_documents(paths: Sequence[Path], store: Path) -> dict[str, Path]:
    """The documents that can be read, by the name of their entry. Others are warned of."""
    installed = list(filter(find_program, ["rga", "pdftotext", "pandoc"]))
    documents, jobs = {}, []
    for path in paths:
        kind = type_of(path.name)
        if not (reader := reader_for(kind, installed)):
            advice = "Run `make setup-documents`" if kind in RGA_TYPES else "Save it as PDF"
            warn(f"Skipped {path}: there is no reader for it. {advice}.")
        elif not os.access(path, os.R_OK):
            warn(f"Skipped {path}: permission denied.")
        else:
            documents[name := entry_name(path, installed)] = path
            if not (store / name).exists():
                jobs.append(partial(extract, path, reader, store / name))
    if jobs:
        extract_all(jobs)
        trim_cache(store, keep=documents)
        documents = {name: path for name, path in documents.items() if (store / name).exists()}
    for name, path in documents.items():
        os.utime(store / name)
        if problem := json.loads((store / name / "problem").read_text()):
            warn(problem if problem.startswith(str(path)) else f"{path}: {problem}")
    return documents
