"""Looks at what lies past a tree's watches: in hidden and skipped folders, and behind links."""

import os
from collections.abc import Iterable
from pathlib import Path

from mcp_personal.search.warm.ignore_rules import IGNORE_FILES, rule_text

MAX_UNWATCHED_ENTRIES = 2_000  # Past this, rg's own walk is about as quick.

UnwatchedLayout = dict[str, object]


def unwatched_layout(root: Path, tops: Iterable[str]) -> UnwatchedLayout | None:
    """What decides which files a walk finds at these paths, or None if that is hard to tell."""
    layout: UnwatchedLayout = {}
    pending = list(tops)
    while pending:
        if len(layout) + len(pending) > MAX_UNWATCHED_ENTRIES:
            return None
        path = pending.pop()
        rules = rule_text(path) if os.path.basename(path) in IGNORE_FILES else None
        layout[path] = rules, os.path.isfile(path)
        if os.path.islink(path):
            if os.path.isdir(path):
                layout[path] = target = Path(os.path.realpath(path))
                if not target.is_relative_to(root) or ".git" in target.relative_to(root).parts:
                    return None
        elif os.path.isdir(path) and os.path.basename(path) != ".git":
            try:
                pending += [os.path.join(path, name) for name in os.listdir(path)]
            except OSError as error:
                layout[path] = error.errno
    return layout
