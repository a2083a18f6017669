"""Pass-through flags, checked against an allow-list."""

import getopt
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence

from mcp_personal.core.errors import ToolError
from mcp_personal.core.tools import T

MAX_QUERY_CHARS = 1_000


def parse_flags(parameter: str, text: str, allowed: str) -> list[tuple[str, str]]:
    """Split flags as a shell would, into long names and values. `allowed` reads `-x --ex=, ...`."""
    entries = [entry.split() for entry in allowed.split(",")]
    names = {form.rstrip("="): entry[-1].rstrip("=") for entry in entries for form in entry}
    shorts = [e[0][1] + ":" * e[-1].endswith("=") for e in entries if re.fullmatch(r"-\w", e[0])]
    try:
        words = [names.get(word, word) for word in shlex.split(check_length(parameter, text))]
        flags, rest = getopt.getopt(words, "".join(shorts), [entry[-1][2:] for entry in entries])
        typed = [word.partition("=")[0] for word in words]
        # getopt would take --files for --files-with-matches.
        if rest := rest or [word for word in typed if word[:2] == "--" and word not in names]:
            raise ValueError(f"{rest[0]} is not an allowed flag")
    except (ValueError, getopt.GetoptError) as error:
        raise ToolError(f"{parameter}: {error}. Allowed: {' '.join(allowed.split())}.") from None
    return [(names[flag], value.removeprefix("=")) for flag, value in flags]


def flag_words(flags: Iterable[tuple[str, str]]) -> list[str]:
    return [f"{flag}={value}" if value else flag for flag, value in flags]


def last_choice(flags: Sequence[tuple[str, str]], meanings: Mapping[str, T], default: T) -> T:
    """Of flags that contradict each other, the last one holds."""
    return next((meanings[flag] for flag, _ in reversed(flags) if flag in meanings), default)


def check_length(parameter: str, text: str) -> str:
    if len(text) > MAX_QUERY_CHARS:
        raise ToolError(f"{parameter} is over {MAX_QUERY_CHARS:,} characters. Shorten it.")
    return text
