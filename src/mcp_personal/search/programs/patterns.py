"""Globs and regexes, from how people write them to how fd and rg read them.

All of this is pure, and takes the system's separator from the root, so Windows is tested anywhere.
"""

import os
import re
from pathlib import PurePath, PureWindowsPath
from typing import Literal
from unicodedata import normalize

from mcp_personal.core.errors import ToolError
from mcp_personal.search.programs.flags import check_length
from mcp_personal.system.paths import with_drive

PatternStyle = Literal["glob", "regex", "text"]
# A name such as `[id]` or `[[...slug]].tsx`, which web frameworks give to routes.
BRACKETED_NAME = r"(?<![^/!])\[\[?(?:\.\.\.)?[\w=-]+\]\]?(?![^/.])"
CLASS_OR_ESCAPE = r"\[\^?\]?(?:\\.|\[:\w+:\]|[^]\\])*\]|\\."
# The escapes that a regex for Windows names has use for. No name there holds a * or a tab.
NAME_ESCAPE = r"\\(?:[dDwWsSbB]|[pP]\{|[xu]\{|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|z$|[^\w*?])"


def escape_regex(text: str) -> str:
    """Unlike re.escape, this escapes nothing that rg refuses to see escaped."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def spellings(pattern: str, literal: bool = True) -> list[str]:
    """A pattern with its accents composed and, as macOS writes them, decomposed."""
    # In a class or before a repeat, one character cannot become two.
    if not literal and re.search(r"\[[^]]*[^\0-~]|[^\0-~][?*+{]", pattern):
        return [pattern]
    return list(dict.fromkeys([pattern, normalize("NFC", pattern), normalize("NFD", pattern)]))


def is_glob(pattern: str) -> bool:
    """Whether wildcards are meant as in a shell: `*.py` and `a.*` are, `.*py` and `a.*b$` not."""
    if re.search(r"^\*|\*\*|/\*|\[!.*\]\*|\{[^}]*[^\d,}][^}]*\}", pattern) and "\\" not in pattern:
        return True
    if re.search(r"[\\^$|()+]|(^|[_/-])\.\*|\.\*[^.]|\]\*", pattern):
        return False
    return bool(re.search(r"[*?]", pattern))


def bracket_readings(pattern: str, style: PatternStyle) -> list[str]:
    """`app/[id]/*` may name a folder `[id]` or a folder `i`, so both are looked for."""
    names = re.findall(BRACKETED_NAME, pattern)
    if style == "text" or not names:
        return [pattern]
    escaped = r"[\g<0>]" if style == "glob" else r"\\\g<0>"
    as_names = re.sub(BRACKETED_NAME, lambda name: re.sub(r"[][]", escaped, name[0]), pattern)
    ranges = re.findall(r"(?=(\w)-(\w))", " ".join(names))
    if any(first > last for first, last in ranges):  # `[user-id]` is no valid class.
        return [as_names]
    return [pattern, as_names]


def with_slashes(path: str) -> str:
    """Doubled backslashes, as copied from JSON, are one. Only a UNC path begins with two."""
    return re.sub(r"^\\|\\+", "/", path)


def path_query(source: str, root: PurePath) -> str:
    """A fuzzy query for paths, which are matched with `/`. A backslash before a space keeps it."""
    return re.sub(r"\\+(?! )", "/", source) if isinstance(root, PureWindowsPath) else source


def spelt_as_root(pattern: str, root: PurePath) -> str:
    """On Windows, a pattern that begins with the root in any spelling gets the root's own."""
    if isinstance(root, PureWindowsPath):
        folder, path = root.as_posix().rstrip("/") + "/", with_drive(pattern)
        if path[: len(folder)].lower() == folder.lower():
            return folder + path[len(folder) :]
    return pattern


def separator_readings(
    pattern: str, style: PatternStyle | None, root: PurePath, hidden: bool
) -> list[tuple[str, PatternStyle | None]]:
    r"""A pattern with `/` between folders, and its style. On Windows `src\app` can only be a
    path, `a\\.*\.py$` only a regex, and `src\data` either, so both are looked for."""
    if not isinstance(root, PureWindowsPath):
        return [(pattern, style)]
    path = spelt_as_root(with_slashes(pattern), root)
    if style in ("glob", "text") or "\\" not in pattern:
        return [(path, style)]
    if "\\" in re.sub(NAME_ESCAPE, "", pattern):
        return [(path, style)]
    regex = re.sub(r"\\.", lambda escape: "/" if escape[0] == r"\\" else escape[0], pattern)
    names_hidden_file = "\\." in pattern
    if regex == path or re.search(r"[$^|+]", pattern) or (names_hidden_file and not hidden):
        return [(spelt_as_root(regex, root), "regex" if "\\" in regex else style)]
    return [(regex, "regex"), (path, None if is_glob(path) else "text")]


def globs_in(text: str, root: PurePath) -> list[str]:
    """Globs as fd and rg read them, from a list as people write it: `./a/*.(c|h), *.py$`."""
    check_length("A glob", text)
    if isinstance(root, PureWindowsPath):
        text = with_slashes(text)
    text = re.sub(r"\(([^()]*\|[^()]*)\)", lambda group: f"{{{group[1].replace('|', ',')}}}", text)
    parts = re.split(r"[,|](?![^{\[]*[}\]])", text)
    if not all(re.search(r"\*|\.\S", part) for part in parts):  # As in `Dr. Smith, J*`.
        parts = [text]
    from_root = rf"^(!?)(?:\.|{re.escape(root.as_posix())})/"
    parts = [spelt_as_root(part.strip(), root) for part in parts]
    globs = [re.sub(from_root, r"\1/", part.rstrip("$")) for part in parts]
    globs = [re.sub("^#", "[#]", glob) for glob in globs]  # rg would take it for a comment.
    return [reading for glob in globs if glob for reading in bracket_readings(glob, "glob")]


def glob_as_regex(glob: str) -> str:
    """A regex for the whole of a relative path. A wildcard takes bytes that are not UTF-8 too."""
    any_name = "(?-u:[^/])*"
    wildcards = {"**/": f"(?:{any_name}/)*", "*": any_name, "**": any_name, "?": "[^/]"}
    parts = []
    open_braces = 0
    for token in re.findall(r"(?s)(?<![^/{,])\*\*/|/\*\*\Z|\*\*|\[[!^]?.[^]]*\]|\\.|.", glob):
        if token in wildcards:
            parts.append(wildcards[token])
        elif token == "/**":
            parts.append("/(?s-u:.)*")
        elif token == "[":
            raise ToolError(f"The glob {glob} has an unclosed [. For the character, write [[].")
        elif token[0] == "[":
            members = re.sub(r"[][\\&~]", r"\\\g<0>", token[1:-1])
            parts.append(f"[{re.sub('^!', '^', members)}]")
        elif token == "{":
            open_braces += 1
            parts.append("(?:")
        elif token == "}" and open_braces:
            open_braces -= 1
            parts.append(")")
        elif token == "," and open_braces:
            parts.append("|")
        else:
            parts.append(escape_regex(token[-1]))
    if open_braces:
        raise ToolError(f"The glob {glob} has an unclosed {{. For the character, write [{{].")
    return f"^{''.join(parts)}$"


def native_regex(regex: str, root: PurePath) -> str:
    """A regex on paths, with each `/` as the separator that fd sees."""
    if not isinstance(root, PureWindowsPath):
        return regex
    return re.sub(r"\\.|/", lambda token: r"\\" if token[0][-1] == "/" else token[0], regex)


def full_path_regex(pattern: str, style: PatternStyle, root: PurePath) -> str:
    """fd matches absolute paths. This fits those that `pattern` fits below `root`."""
    folder = root.as_posix().rstrip("/") + "/"
    if style == "glob":
        below = glob_as_regex(pattern.removeprefix(folder).removeprefix("./").lstrip("/"))[1:]
    else:
        pattern = pattern.removeprefix("./")
        regex = escape_regex(pattern) if style == "text" else pattern
        from_root = rf"^\^?(?:{re.escape(folder)}|{re.escape(escape_regex(folder))})"
        below = anchored_regex(re.sub(from_root, "^", regex))
    # The root is passed over by its depth, since a capital in it would switch smart case.
    return native_regex(f"^(?-u:[^/]*/){{{folder.count('/')}}}(?:{below})", root)


def anchored_regex(regex: str) -> str:
    """Rewrite `regex` to match from the start of a relative path, so that a root can precede it."""
    tokens = re.findall(rf"(?s){CLASS_OR_ESCAPE}|.", regex)
    at_start = "".join(token for token in tokens if token != "^").removeprefix("/")
    if "^" not in tokens and not regex.startswith("/"):
        return f".*(?:{regex})"
    return f"(?:{at_start})|.+(?:{regex})"  # Further in, no ^ holds.


def absolute_path(root: PurePath, relative_path: str) -> str:
    """Relative paths have `/` on every system, and results have the system's own separator."""
    if isinstance(root, PureWindowsPath):
        return str(root / relative_path)
    return os.path.join(root, relative_path.rstrip("/"))
