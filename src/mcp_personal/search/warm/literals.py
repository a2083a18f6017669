"""Works out, from a regex in ripgrep's syntax, which folded strings a match must hold.

Each part of a regex stands for a few *forms*: folded text, with `ANY_TEXT` where it is unknown.
`(get|set)_\\w+_id` has the forms `get*id` and `set*id`. Whatever is not understood is unknown,
which can only let more files through.
"""

import re
from collections.abc import Iterable, Iterator
from unicodedata import category

from mcp_personal.search.warm.folding import NON_ASCII_MARK, fold_character

Forms = set[bytes]
Needs = list[list[bytes]]  # A match holds all the strings of at least one of these lists.

ANY_TEXT = b"*"  # No fold holds punctuation.
NON_ASCII_REGEX = r"(?-u:[\x80-\xff])"
SHORTEST_TELLING_STRING = 3
MAX_FORMS = 64
MAX_CLASS_FORMS = 4
REGEX_ESCAPE = r"\\(?:[xuUpP]\{[^}]*\}|b\{[a-z-]+\}|x..|u.{4}|U.{8}|[pP].|.)"
REGEX_CLASS = r"\[\^?+\]?+(?:\\.|\[:\^?\w+:\]|[^][\\])*+\]"
REGEX_GROUP = r"\((?:\?P?<[^>]*>|\?[a-zA-Z-]*[:)])?"
REGEX_REPEAT = r"(?:[*+?]|\{[^}]*\})\??"


class UnreadRegexError(Exception):
    """The regex is invalid, or its syntax is too rare to be worth reading."""


def can_rule_out_files(needs: Needs) -> bool:
    return all(any(len(s) >= SHORTEST_TELLING_STRING for s in strings) for strings in needs)


def required_strings(regexes: Iterable[str]) -> Needs:
    """What a text must hold if any of the regexes is to match it."""
    forms: Forms = set()
    for regex in regexes:
        if regex == NON_ASCII_REGEX:
            forms.add(NON_ASCII_MARK)
            continue
        tokens = re.findall(
            f"(?s){REGEX_ESCAPE}|{REGEX_CLASS}|{REGEX_GROUP}|{REGEX_REPEAT}|.", regex
        )
        rest = iter([*tokens, ")"])
        try:
            forms |= group_forms(rest)
        except (UnreadRegexError, RecursionError):
            return [[]]
        if next(rest, None):  # A bracket too many.
            return [[]]
    return [[text for text in form.split(ANY_TEXT) if text] for form in forms] or [[]]


def group_forms(tokens: Iterator[str]) -> Forms:
    """Read up to the bracket that closes a group."""
    forms: Forms = set()
    parts: list[Forms] = []
    for token in tokens:
        if token in ("|", ")"):
            forms |= sequence_forms(parts)
            parts = []
            if token == ")":
                return forms
        elif token in ("[", "{", "\\") or re.fullmatch(r"\(\?[a-zA-Z-]*x[a-zA-Z-]*[:)]", token):
            break  # Nested classes, and the flag that allows comments.
        elif token[0] == "(":
            parts.append({b""} if token[-1] == ")" else group_forms(tokens))
        elif token[0] in "*+?{":
            if not parts:
                break
            parts[-1] = repeat_forms(parts[-1], token)
        elif token[0] == "[":
            parts.append(class_forms(token[1:-1]))
        elif token == ".":
            parts.append({ANY_TEXT})
        else:
            parts.append({character_form(token)})
    raise UnreadRegexError


def sequence_forms(parts: list[Forms]) -> Forms:
    forms = {b""}
    for part in parts:
        endings = part if len(forms) * len(part) <= MAX_FORMS else {ANY_TEXT}
        forms = {form + ending for form in forms for ending in endings}
    return forms


def repeat_forms(forms: Forms, repeat: str) -> Forms:
    if forms == {b""}:  # Separators fold to nothing, however many there are.
        return forms
    if repeat[0] == "?":
        return forms | {b""}
    if re.match(r"\+|\{\s*0*[1-9]", repeat):
        return {form + ANY_TEXT for form in forms}
    return {ANY_TEXT}


def class_forms(members: str) -> Forms:
    tokens = re.findall(f"(?s){REGEX_ESCAPE}|.", members)
    has_range = "-" in tokens[1:-1]
    if members[0] == "^" or has_range or "[" in tokens:
        return {ANY_TEXT}
    forms = set(map(character_form, tokens))
    return forms if len(forms) <= MAX_CLASS_FORMS else {ANY_TEXT}


def character_form(token: str) -> bytes:
    """The form of one character or escape."""
    if re.fullmatch(r"\\(?:[sbBAztnrfva]|b\{.*)", token):  # White space, or a position.
        return b""
    # From \x80 on, the short form may stand for a byte and not a character.
    if re.fullmatch(r"\\(?!x[89a-fA-F])[xuU]\{?0*[0-9a-fA-F]{1,5}\}?", token):
        token = chr(int(token[2:].strip("{}"), 16))
    elif token[0] == "\\" and token[1].isalnum():
        return ANY_TEXT
    character = token[-1]
    # ripgrep may know a newer Unicode, in which these have another case.
    if category(character) == "Cn" or (character.islower() and character.upper() == character):
        return ANY_TEXT
    return fold_character(character)
