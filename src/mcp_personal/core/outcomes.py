"""What a finished call returns, put in order and cut to the budget."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from mcp_personal.core.calls import Attachment, Call
from mcp_personal.core.settings import REPLY_BUDGET
from mcp_personal.core.text import Result, brief, encode


@dataclass(frozen=True)
class Outcome:
    json_text: str
    is_error: bool = False
    attachments: Sequence[Attachment] = ()

    @cached_property
    def data(self) -> Result:
        return dict(json.loads(self.json_text))


def is_paging_key(key: str) -> bool:
    return key == "truncated" or key.startswith(("next_", "remaining_"))


def in_reading_order(result: Result, warnings: list[str], is_error: bool) -> Result:
    """Warnings and the way to go on come first: some clients show only a long reply's start."""
    notes = {"warnings": warnings} if warnings else {}
    if is_error:
        return result | notes
    return notes | {key: value for key, value in result.items() if is_paging_key(key)} | result


def clip_value(value: Any, size: int) -> Any:
    """`value` with no string, list or object in it longer than `size`."""
    if isinstance(value, str):
        return brief(value, size)
    if isinstance(value, dict):
        return {key: clip_value(item, size) for key, item in islice(value.items(), size)}
    if isinstance(value, list):
        return [clip_value(item, size) for item in value[:size]]
    return value


def outcome_of(result: Result, call: Call, is_error: bool) -> Outcome:
    """Encode a result. If it is still over the budget after paging, cut its long values."""
    warnings = call.shown_warnings()
    text = encode(in_reading_order(result, warnings, is_error))
    size = call.budget
    while len(text) > call.budget and size > 16:
        size = int(size * 0.9)
        note = f"Long values were cut to fit {REPLY_BUDGET.variable}."
        notes = [note, *clip_value(warnings[: size // 100], size)]
        text = encode(in_reading_order(clip_value(result, size), notes, is_error))
    return Outcome(text, is_error, () if is_error else call.attachments)
