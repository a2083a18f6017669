"""Commits, as `git log` gives them one after another."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mcp_personal.core.text import Result
from mcp_personal.history.git import GIT_DIFF_OPTIONS, check_git_output_size, git_output
from mcp_personal.history.patches import FileChange, parse_name_status, parse_patch
from mcp_personal.history.repository import Repository

SHORT_HASH_CHARS = 12
MAX_BODY_CHARS = 1_500
COMMIT_FIELDS = "%H%x00%P%x00%as%x00%aN%x00%s%x00%b%x00"


@dataclass(frozen=True)
class Commit:
    hash: str
    parents: Sequence[str]
    date: str
    author: str
    subject: str
    body: str
    changes: Sequence[FileChange]

    def heading(self) -> Result:
        return {
            "commit": self.hash[:SHORT_HASH_CHARS],
            "date": self.date,
            "author": self.author,
            "subject": self.subject,
        }

    def shown_body(self) -> Result:
        if len(self.body) > MAX_BODY_CHARS:
            return {"body": f"{self.body[:MAX_BODY_CHARS]}..."}
        return {"body": self.body} if self.body else {}


def parse_commit(record: bytes) -> Commit:
    *fields, files = record.split(b"\0", 6)
    name, parents, date, author, subject, body = (f.decode(errors="replace") for f in fields)
    has_patch = files.lstrip().startswith(b"diff --git ")
    changes = parse_patch(files) if has_patch else parse_name_status(files)
    body = body.replace("\r\n", "\n").strip()
    return Commit(name, parents.split(), date, author, subject, body, changes)


def logged_commits(repository: Repository, *args: str) -> Iterator[Commit]:
    """Git ends when the reader stops asking."""
    marker = os.urandom(16).hex()  # No message or file can hold it.
    log = ["log", "--no-show-signature", "--encoding=UTF-8", "--root", *GIT_DIFF_OPTIONS]
    pending = bytearray()
    for chunk in git_output(repository.root, [*log, f"--format={marker}{COMMIT_FIELDS}", *args]):
        pending += chunk
        check_git_output_size(len(pending))
        if marker.encode() in pending[-len(chunk) - len(marker) :]:
            *records, pending = pending.split(marker.encode())
            yield from (parse_commit(bytes(record)) for record in records if record)
    if pending:
        yield parse_commit(bytes(pending))
