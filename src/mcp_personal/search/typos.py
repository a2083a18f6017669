"""Words that are a slip of the fingers apart."""

from mcp_personal.search.patterns import escape_regex


def one_typo_regex(word: str) -> str:
    """Matches `word` with a letter added, dropped, changed or swapped, in Python and in rg."""
    edits = []
    for at in range(len(word) + 1):
        before, rest = escape_regex(word[:at]), word[at:]
        swapped = rest[1:2] + rest[:1] + rest[2:]
        added, changed = rf"\w{escape_regex(rest)}", rf"\w?{escape_regex(rest[1:])}"
        edits.append(f"{before}(?:{escape_regex(swapped)}|{added}|{changed})")
    return f"(?:{'|'.join(edits)})"


def typo_count(typed: str, meant: str) -> int:
    """The fewest letters to add, drop, change or swap with a neighbour, to make one the other."""
    rows = [list(range(len(meant) + 1))]
    for i, letter in enumerate(typed):
        above, row = rows[-1], [i + 1]
        for j, other in enumerate(meant):
            count = above[j] if letter == other else 1 + min(above[j], above[j + 1], row[j])
            if i and j and letter == meant[j - 1] and other == typed[i - 1]:
                count = min(count, rows[-2][j - 1] + 1)
            row.append(count)
        rows.append(row)
    return rows[-1][-1]
