"""Help when no name matches."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from mcp_personal.core.calls import CALL, Call, running, time_limit
from mcp_personal.core.errors import ToolError
from mcp_personal.core.settings import Setting
from mcp_personal.core.text import Result
from mcp_personal.core.text_repair import words_in

HINT_DEADLINE = Setting("MCP_HINT_TIMEOUT", 5)


def one_typo_away(word: str, vocabulary: set[str]) -> set[str]:
    """The words that `word` is, but for one letter added, dropped, changed or swapped."""
    if len(word) < 4:
        return {word}
    cuts = [(word[:i], word[i:]) for i in range(len(word) + 1)]
    edits = [f"{a}(?:.{b}|.?{b[1:]}|{b[1:2]}{b[:1]}{b[2:]})" for a, b in cuts]
    return set(filter(re.compile("|".join(edits)).fullmatch, vocabulary))


def similar_paths(typed: str, paths: Sequence[str]) -> list[str]:
    """Up to five paths that hold every word of `typed`, one of them perhaps misspelt."""
    words = sorted(set(words_in(typed)), key=len, reverse=True)
    if not words or not 4 <= len(words[0]) <= 100:
        return []
    vocabulary = set(words_in("\0".join(paths)))
    choices = [one_typo_away(word, vocabulary) for word in words]
    scored = []
    for path in paths if all(choices) else []:
        held = set(words_in(path))
        if all(held & near for near in choices) and (typos := len(set(words) - held)) <= 1:
            name = words_in(os.path.basename(path))
            scored.append(
                (sum(n.isdisjoint(name) for n in choices), typos, len(name), len(path), path)
            )
    return [entry[-1] for entry in sorted(scored)[:5]]


def no_name_matches(
    root: Path,
    typed: str,
    visible: Callable[[], Sequence[str]],
    wider: Mapping[str, Callable[[], Iterable[str]]],
) -> Result:
    """An empty result that helps. `wider` maps advice to the search that following it makes."""
    result: Result = {"matches": []}
    outer, extra = CALL.get(), Call()
    # The answer is known, so this extra work may neither fail the call nor take long.
    with suppress(ToolError), running(extra), outer.on_stop(extra.stop), time_limit(HINT_DEADLINE):
        if similar := similar_paths(typed, visible()):
            result["suggestions"] = [os.path.join(root, path) for path in similar]
        for advice, search in wider.items():
            with suppress(ToolError):  # A glob may be no regex.
                if skipped := next(iter(search()), None):
                    outer.warnings[f"{root / skipped} matches, but {advice}"] = None
                    break
    return result
