"""Small projects whose lines say what `find_references` should make of them.

A comment `=> @a` marks a sure call of the symbol that a test labels `a`, and `~> @a` an unsure one.
Another kind may follow, as in `=> @a:import`. No other line is a use.
"""

import re
from pathlib import Path
from textwrap import dedent

from helpers import write_tree

MARK = re.compile(r"([=~])> @(\w+)(?::(\w+))?")


def write_project(root, text):
    """Each file follows a line such as `--- src/app.py`."""
    _, *parts = re.split(r"(?m)^--- (.+)\n", dedent(text))
    return write_tree(root, dict(zip(parts[::2], parts[1::2], strict=True)))


def marked_uses(root, label):
    uses = {}
    for file in filter(Path.is_file, root.rglob("*")):
        for number, line in enumerate(file.read_text().splitlines(), 1):
            for arrow, marked, kind in MARK.findall(line):
                if marked == label:
                    uses[file.relative_to(root).as_posix(), number] = (kind or "call", arrow == "~")
    return uses


def found_uses(root, result):
    return {
        (Path(match["file"]).relative_to(root).as_posix(), match["line"]): (
            match["kind"],
            match.get("unsure", False),
        )
        for match in result["matches"]
    }


def assert_marked(call, root, label, name, **arguments):
    result = call("find_references", name=name, path=str(root), **arguments)
    found, marked = found_uses(root, result).items(), marked_uses(root, label).items()
    assert marked and found == marked, f"Missing: {marked - found}. Extra: {found - marked}."
    doubts = [match.get("unsure", False) for match in result["matches"]]
    assert doubts == sorted(doubts)
