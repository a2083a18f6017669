"""Running fzf, and asking what this release of it can do."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from unicodedata import name as unicode_name
from unicodedata import normalize

from mcp_personal.system.processes import program_output, split_records


@cache
def accent_table(fzf: str) -> dict[str, str]:
    """For each ASCII character, those that this fzf takes for it. Releases differ, so ask."""
    guesses = ["097\u0251.", "046\uff61."]  # The names of these two give no hint.
    for char in map(chr, chain(range(0xC0, 0x370), range(0x1D00, 0x2185), range(0xFF01, 0xFF5F))):
        initials = "".join(word for word in unicode_name(char, "").split() if len(word) == 1)
        plain = {*initials, *initials.lower(), normalize("NFKD", char)[0]}
        guesses += [f"{ord(c):03}{char}." for c in plain if "!" <= c <= "~"]
    tests = " | ".join(f"^{code:03}{code:c}." for code in range(ord("!"), ord("~") + 1))
    table: dict[str, str] = defaultdict(str)
    for line in sorted(run_fzf("\0".join(guesses), ["+i", f"--filter={tests}"])):
        table[chr(int(line[:3]))] += line[3]
    return dict(table)


@cache
def has_word_boundaries(fzf: str) -> bool:
    return any(run_fzf("a", ["--filter='a'"]))


def run_fzf(feed: str, flags: Sequence[str]) -> Iterator[str]:
    ending = "\0" if feed[-1:] in ("", "\0") else ""  # Only an empty item needs one.
    return split_records(
        program_output("fzf", ["--read0", "--print0", *flags], feed=(feed + ending).encode())
    )
