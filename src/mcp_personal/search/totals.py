"""The totals of a regex search: exact, or under `--totals at-least` only as far as its page."""

from typing import Literal, get_args

from mcp_personal.core.text import Result
from mcp_personal.system.common_options import choice_from

TotalsRule = Literal["exact", "at-least"]
TOTALS_FLAG: list[TotalsRule] = []  # Empty unless the flag was given.


def set_totals_rule(rule: TotalsRule | None) -> None:
    TOTALS_FLAG[:] = [rule] if rule else []
    totals_rule()  # A wrong MCP_TOTALS should fail at the start.


def totals_rule() -> str:
    return TOTALS_FLAG[0] if TOTALS_FLAG else choice_from("MCP_TOTALS", get_args(TotalsRule))


def totals_of(counts: dict[str, int], multiline: bool, stopped_early: bool) -> Result:
    totals = {
        "total_matches" if multiline else "lines_with_matches": sum(counts.values()),
        "files_with_matches": len(counts),
    }
    return {key: f"at least {total}" if stopped_early else total for key, total in totals.items()}
