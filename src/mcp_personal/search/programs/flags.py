"""Reading a caller's pass-through flags against an allow-list."""

import getopt
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mcp_personal.core.errors import ToolError
from mcp_personal.core.tools import T

MAX_QUERY_CHARS = 1_000


class GivenFlags(NamedTuple):
    """Long names and values, as given. Each program's module turns them into a typed value."""

    pairs: Sequence[tuple[str, str]]

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.pairs)

    def values(self, wanted: str) -> tuple[str, ...]:
        return tuple(value for name, value in self.pairs if name == wanted)

    def words(self, *names: str) -> tuple[str, ...]:
        """These flags, as arguments that are passed on unchanged."""
        chosen = (pair for pair in self.pairs if pair[0] in names)
        return tuple(f"{name}={value}" if value else name for name, value in chosen)

    def last_of(self, meanings: Mapping[str, T], default: T) -> T:
        """Of flags that contradict each other, the last one holds."""
        given = [meanings[name] for name, _ in self.pairs if name in meanings]
        return given[-1] if given else default


def parse_flags(parameter: str, text: str, allowed: str) -> GivenFlags:
    """Split flags as a shell would. `allowed` reads `-x --ex, -y --with-value=, ...`."""
    entries = [entry.split() for entry in allowed.split(",")]
    names = {form.rstrip("="): entry[-1].rstrip("=") for entry in entries for form in entry}
    letters = "".join(
        entry[0][1] + (":" if entry[-1].endswith("=") else "")
        for entry in entries
        if re.fullmatch(r"-\w", entry[0])
    )
    if sys.platform == "win32":  # There a backslash parts folders, and escapes nothing.
        text = re.sub(r"\\+", "/", text)
    try:
        words = [names.get(word, word) for word in shlex.split(check_length(parameter, text))]
        flags, rest = getopt.getopt(words, letters, [entry[-1][2:] for entry in entries])
        typed = [word.partition("=")[0] for word in words]
        # getopt would take --files for --files-with-matches.
        if rest := rest or [word for word in typed if word[:2] == "--" and word not in names]:
            raise ValueError(f"{rest[0]} is not an allowed flag")
        takes_value = {entry[-1][:-1] for entry in entries if entry[-1].endswith("=")}
        for flag, value in flags:
            if names[flag] in takes_value and not value.removeprefix("="):
                raise ValueError(f"{flag} needs a value")
    except (ValueError, getopt.GetoptError) as error:
        raise ToolError(f"{parameter}: {error}. Allowed: {' '.join(allowed.split())}.") from None
    return GivenFlags([(names[flag], value.removeprefix("=")) for flag, value in flags])


def check_length(parameter: str, text: str) -> str:
    if len(text) > MAX_QUERY_CHARS:
        raise ToolError(f"{parameter} is over {MAX_QUERY_CHARS:,} characters. Shorten it.")
    return text
