"""Words that are a slip of the fingers apart."""

from mcp_personal.search.programs.patterns import escape_regex


def one_typo_regex(word: str) -> str:
    """Matches `word` with a letter added, dropped, changed or swapped, in Python and in rg."""
    edits = []
    for at in range(len(word) + 1):
        before, rest = escape_regex(word[:at]), word[at:]
        swapped = rest[1:2] + rest[:1] + rest[2:]
        added, changed = rf"\w{escape_regex(rest)}", rf"\w?{escape_regex(rest[1:])}"
        edits.append(f"{before}(?:{escape_regex(swapped)}|{added}|{changed})")
    return f"(?:{'|'.join(edits)})"


def one_typo_forms(word: str) -> set[str]:
    """The same as several regexes, each of a fixed width, as a look-behind needs them."""
    forms: set[str] = set()
    for at in range(len(word) + 1):
        before, rest = escape_regex(word[:at]), word[at:]
        swapped, shorter = escape_regex(rest[1:2] + rest[:1] + rest[2:]), escape_regex(rest[1:])
        endings = [swapped, shorter, rf"\w{shorter}", rf"\w{escape_regex(rest)}"]
        forms.update(before + ending for ending in endings)
    return forms


def typo_count(typed: str, meant: str) -> int:
    """The fewest letters to add, drop, change or swap with a neighbour, to make one the other."""
    from rapidfuzz.distance import OSA

    return OSA.distance(typed, meant)
