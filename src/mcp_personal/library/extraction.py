"""One document on its way into the index."""

import json
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO

from mcp_personal.core.calls import CALL
from mcp_personal.core.text import Result
from mcp_personal.core.text_repair import repair_text
from mcp_personal.library.store import FileVersion, StoredPage
from mcp_personal.library.worker_jobs import describe_file, read_pages
from mcp_personal.library.worker_pool import FileError, WorkerPool, run_on_threads

PAGES_PER_JOB = 50


@dataclass
class Extraction:
    """One document on its way in. Its pages wait on disk, so that its size costs no memory."""

    crew: WorkerPool
    file: FileVersion
    language: str | None
    spool: IO[bytes]
    advance: Callable[[float, str], None]
    count: int = 0
    kinds: dict[int, str] = field(default_factory=dict)

    def run(self) -> Result:
        facts: Result = self.crew.ask(describe_file, self.file)
        self.count = facts["pages"]
        run_on_threads(self.crew.threads, self.read_part, range(1, self.count + 1, PAGES_PER_JOB))
        scans = sorted(number for number, kind in self.kinds.items() if kind == "scan")
        damaged = list(self.kinds.values()).count("damaged")
        if damaged == self.count:
            raise FileError("The file is damaged: no page can be read. Get a new copy.", False)
        if self.language:
            run_on_threads(
                self.crew.threads, lambda page: self.read(page, page, self.language), scans
            )
        return facts | {
            "scanned_pages": len(scans),
            "damaged_pages": damaged,
            "ocr_language": self.language if scans else None,
        }

    def read_part(self, first: int) -> None:
        self.read(first, min(first + PAGES_PER_JOB - 1, self.count), None)

    def read(self, first: int, last: int, language: str | None) -> None:
        rows = self.crew.exchange(read_pages, self.file, first, last, language)
        pages = [StoredPage(*row) for row in rows]
        self.kinds.update({page.number: page.kind for page in pages})
        finished = [page for page in pages if not (self.language and page.kind == "scan")]
        self.spool.write(f"{json.dumps(finished)}\n".encode())
        self.advance(len(finished) / self.count, f"page {last} of {self.count}")

    def pages(self) -> Iterator[StoredPage]:
        self.spool.seek(0)
        for line in self.spool:
            yield from map(StoredPage._make, json.loads(line))


class Progress:
    """How far a run is, in percent. A file weighs by its size."""

    def __init__(self, files: Sequence[FileVersion]) -> None:
        self.count, self.total = len(files), sum(file.size + 1 for file in files)
        self.finished, self.done = 0, 0.0
        self.shares: defaultdict[FileVersion, float] = defaultdict(float)
        self.lock = threading.RLock()

    def advance(self, file: FileVersion, share: float, note: str) -> None:
        with self.lock:
            self.shares[file] += share
            self.done += share * (file.size + 1)
            message = f"{self.finished}/{self.count} files: {os.path.basename(file.name)}, {note}"
            CALL.get().progress(round(100 * self.done / self.total, 2), 100, repair_text(message))

    def finish(self, file: FileVersion) -> None:
        with self.lock:
            self.finished += 1
            self.advance(file, 1 - self.shares[file], "done")
            del self.shares[file]
