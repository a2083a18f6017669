"""A language as a row of data: its files, and what a definition looks like in them.

A row's `query` is in tree-sitter's query language. Its captures mean:

- `@function`, `@class` or another kind: a definition, whose name is `@name`. Of two patterns that
  capture one name, the earlier wins. `@import` is a kind that is then left out.
- `@parent`: an owner that does not enclose the definition, such as a Go method's receiver.
- `@member`: the definition belongs to the nearest class, though it stands in a method.
- `@base`: something that the enclosing type inherits from.
- `@comment` and `@decorator`: lines that belong to the definition below them.

The regexes of a row only choose which files are worth parsing. The parser decides.
"""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Grammar:
    name: str
    parser: str  # The tree-sitter grammar that reads it.
    endings: str  # Of file names.
    query: str
    # The start of a line on which NAME is likely to be defined.
    shapes: tuple[str, ...] = ()
    # The start of a line on which NAME is a heading, a key or a test's title.
    label_shapes: tuple[str, ...] = ()
    # What follows a name that is only being used, on a line that fits none of the shapes.
    after_use: str = ""
    programs: str = ""  # What the first line of a file with no ending may name.
    is_code: bool = True  # Not prose or data.
    preprocessed: bool = False  # By the C preprocessor.
    sectioned: bool = False  # A `}` that begins a line ends a part that can be parsed alone.
    # Overwrites what the parser would stumble over, and leaves every position as it was.
    prepare: Callable[[bytes], bytes] | None = None
    # A regex for text that can crash the parser. Such a file is parsed in a worker.
    crashes_on: bytes = b""


def after_keyword(keywords: str) -> str:
    """The shape of a line such as `export class NAME`."""
    return rf"(?:.*\W)?(?:{keywords})[ \t]+NAME"
