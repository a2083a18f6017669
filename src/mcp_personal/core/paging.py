"""Cutting a list into pages that fit a limit and the reply budget."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from typing import Annotated

from mcp_personal.core.calls import CALL
from mcp_personal.core.text import Result, encode

Offset = Annotated[int, "From next_offset."]
Limit = Annotated[int, "Most results; 0 for all."]


class EarlyPageEnd(Exception):
    """Raised by a list whose rest is slow to find, to end a page that already has an item."""


def paged(key: str, rest: Iterable[object], offset: int, limit: int, **fields: object) -> Result:
    """One page of a list, within `limit` and the budget. `rest` is the list from `offset` on."""
    call = CALL.get()
    items: list[object] = []
    ends, ended_early = [0], False
    try:
        for item in rest:
            items.append(item)
            ends.append(ends[-1] + (len(encode(item)) + 1 if call.budget < math.inf else 0))
            if 0 < limit < len(items) or (len(items) > 1 and ends[-1] > call.budget):
                break
    except EarlyPageEnd:
        ended_early = True
    fitting = bisect_right(ends, call.room({key: [], **fields})) - 1
    count = max(1, min(fitting, limit or fitting))
    has_more = ended_early or count < len(items)
    more = {"truncated": True, "next_offset": offset + count} if has_more else {}
    return {key: items[:count], **fields, **more}
