"""Carries a long text from a worker to the caller, one reply's worth at a time."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from mcp_personal.containers.input_files import InputFile
from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.core.settings import SEARCH_DEADLINE
from mcp_personal.core.text import Result, fitting_text
from mcp_personal.documents.markdown import table_heads_at
from mcp_personal.system.workers import WORKERS
from mcp_personal.system.workers_child import JobError

ReadValue = TypeVar("ReadValue")


class TextWindow(NamedTuple):
    """The characters that a caller asks for."""

    offset: int
    size: float  # The reply's budget, which may be infinite.

    def of(self, markdown: str) -> "TextExcerpt":
        end = None if self.size == math.inf else self.offset + int(self.size)
        columns = table_heads_at(markdown, self.offset)
        return TextExcerpt(markdown[self.offset : end], self.offset, len(markdown), columns)


class TextExcerpt(NamedTuple):
    text: str  # No more than a reply could hold.
    offset: int
    total_chars: int
    columns: Sequence[str] = ()  # The heads of the table that it begins in.

    def as_content(self, result: Result) -> Result:
        """`result` with as much of the text as fits beside its other keys."""
        if self.offset and self.offset >= self.total_chars:
            raise ToolError(f"offset is past the end: there are {self.total_chars} characters.")
        if self.columns:
            result["columns"] = self.columns
        result["content"] = fitting_lines(self.text, CALL.get().room(result))
        end = self.offset + len(result["content"])
        return (
            result | {"truncated": True, "next_offset": end} if end < self.total_chars else result
        )


def run_reader(job: Callable[..., ReadValue], file: InputFile, *arguments: object) -> ReadValue:
    """Run a job whose first argument is `file`, with the whole call's time."""
    try:
        return WORKERS.run(job, file, *arguments, limit=SEARCH_DEADLINE)
    except JobError as error:
        if error.cause == "crashed":
            raise ToolError(f"{file}: {error}") from None
        raise


def fitting_lines(text: str, room: float) -> str:
    """The start of `text` that takes up to `room` in a reply. It ends with a line, if it can."""
    if room == math.inf:
        return text
    size = len(fitting_text(text, room))
    return text if size >= len(text) else text[: text.rfind("\n", size // 2, size) + 1 or size]
