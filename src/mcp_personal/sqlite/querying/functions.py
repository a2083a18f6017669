"""The SQL functions that SQLite lacks: median, percentile, variance, stddev, corr and REGEXP."""

import math
import re
from array import array
from functools import lru_cache
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any, NoReturn

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief

if TYPE_CHECKING:
    import regex

MAX_PERCENTILE_VALUES = 20_000_000
MAX_PATTERN_REPEATS = 100_000
MATCH_SECONDS = 1


def fail_in_sql(reason: str) -> NoReturn:
    """Fail a query with a message. SQLite drops a function's own, so the call carries it."""
    CALL.get().stop(reason)
    raise ToolError(reason)


def require_number(value: object) -> float:
    if not isinstance(value, int | float) or math.isinf(value):
        fail_in_sql(
            f"Statistics need finite numbers, not {brief(repr(value), 60)}. Leave such values out "
            "with WHERE, or convert them with CAST(x AS REAL)."
        )
    return value


class PercentileAggregate:
    """Interpolates between the two nearest values, as PERCENTILE_CONT does."""

    def __init__(self) -> None:
        self.numbers = array("d")
        self.percent: float | None = None

    def step(self, value: object, percent: object = 50) -> None:
        if self.percent is None and isinstance(percent, int | float) and 0 <= percent <= 100:
            self.percent = percent
        if self.percent is None or percent != self.percent:
            fail_in_sql("percentile(x, p) takes one p from 0 to 100, such as 95.")
        if value is not None:
            self.numbers.append(require_number(value))
        if len(self.numbers) > MAX_PERCENTILE_VALUES:
            fail_in_sql(
                f"A percentile takes {MAX_PERCENTILE_VALUES:,} values at most. Sample them."
            )

    def finalize(self) -> float | None:
        if not self.numbers or self.percent is None or CALL.get().stopped:
            return None
        ordered = sorted(self.numbers)
        place = self.percent * (len(ordered) - 1) / 100
        low, high = ordered[math.floor(place)], ordered[math.ceil(place)]
        return low + (high - low) * (place % 1)


class VarianceAggregate:
    """The variance of a sample, by Welford's method, which stays accurate for large values."""

    def __init__(self) -> None:
        self.count, self.mean, self.squares = 0, 0.0, 0.0

    def step(self, value: object) -> None:
        if value is not None:
            number = require_number(value)
            self.count += 1
            distance = number - self.mean
            self.mean += distance / self.count
            self.squares += distance * (number - self.mean)

    def finalize(self) -> float | None:
        return self.squares / (self.count - 1) if self.count > 1 else None


class DeviationAggregate(VarianceAggregate):
    def finalize(self) -> float | None:
        variance = super().finalize()
        return None if variance is None else math.sqrt(variance)


class CorrelationAggregate:
    """Pearson's, over the rows that have both values. NULL if either side never varies."""

    def __init__(self) -> None:
        self.x = VarianceAggregate()
        self.y = VarianceAggregate()
        self.products = 0.0

    def step(self, x: object, y: object) -> None:
        if x is not None and y is not None:
            x_distance = require_number(x) - self.x.mean
            self.x.step(x)
            self.y.step(y)
            self.products += x_distance * (require_number(y) - self.y.mean)

    def finalize(self) -> float | None:
        spread = math.sqrt(self.x.squares) * math.sqrt(self.y.squares)
        if not spread:
            return None
        return max(-1.0, min(1.0, self.products / spread))  # Rounding can pass the bounds.


@lru_cache(maxsize=32)
def compile_sql_pattern(pattern: str) -> "regex.Pattern[str]":
    import regex  # Unlike re, it can time out.

    # Compiling writes each counted repeat out, and no timeout covers that. Only groups nest.
    counts = re.findall(r"(\))?\s*\{(\d{1,12})", pattern)
    nested = math.prod(int(count) or 1 for group, count in counts if group)
    innermost = max((int(count) or 1 for group, count in counts if not group), default=1)
    if nested * innermost > MAX_PATTERN_REPEATS:
        fail_in_sql(f"The pattern repeats over {MAX_PATTERN_REPEATS:,} times. Use + or length().")
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        fail_in_sql(f"Bad REGEXP pattern {brief(pattern, 100)!r}: {error}. Use Python's syntax.")


def sql_regexp(pattern: object, value: object) -> bool | None:
    if pattern is None or value is None:
        return None
    CALL.get().check()
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    try:
        found = compile_sql_pattern(str(pattern)).search(text, timeout=MATCH_SECONDS)
    except TimeoutError:
        fail_in_sql(
            f"REGEXP took over {MATCH_SECONDS} s on one value. Simplify the pattern: "
            "a repeat inside a repeat, such as (a|aa)+, can take for ever."
        )
    return found is not None


def add_sql_functions(connection: Connection) -> None:
    # Not as window functions: Python 3.11 crashes when a window's frame is empty.
    aggregates: list[tuple[str, int, Any]] = [
        ("median", 1, PercentileAggregate),
        ("percentile", 2, PercentileAggregate),
        ("variance", 1, VarianceAggregate),
        ("stddev", 1, DeviationAggregate),
        ("corr", 2, CorrelationAggregate),
    ]
    for name, arguments, aggregate in aggregates:
        connection.create_aggregate(name, arguments, aggregate)
    connection.create_function("regexp", 2, sql_regexp, deterministic=True)
