"""A question, taken apart."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from mcp_personal.code.names import SymbolName, symbol_name_or_none
from mcp_personal.code_search.index.roles import FileRole
from mcp_personal.code_search.index.vocabulary import identifier_words
from mcp_personal.code_search.query.english import is_filler_word
from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.words.splitting import IDENTIFIER
from mcp_personal.words.stems import stem_words
from mcp_personal.words.stop_words import is_stop_word

MAX_DESCRIPTION_CHARS = 1_000
MAX_QUESTION_WORDS = 40
FILLER_WEIGHT = 0.4
NAME_PART_WEIGHT = 0.7
JOINED_WEIGHT = 0.5
ACRONYM_WEIGHT = 0.7

# What is quoted, or has punctuation that splitting would lose: `a.b`, `--flag`, `text/html`.
LITERAL_TEXT = re.compile(r'`([^`]{2,})`|"([^"]{2,})"|(\w+(?:[-./:+]+\w+)+|--[\w-]+|\B\.\w+)')
# Words such as `sample`, `script` or `dependency` are left out: they are as often about code.
ROLE_REQUESTS: dict[FileRole, str] = {
    "test": r"tests?|tested|fixtures?",
    "example": r"examples?|demos?|benchmarks?|vendored",
    "prose": r"docs|documentation|documented|readme|changelog|tutorial|how (?:do|can) i",
    "settings": r"ci|package\.json|\w+\.(?:toml|ya?ml|xml|ini)",
    "generated": r"generated (?:code|files?)|lock ?files?|\w+\.lock|minified",
}


class QuestionWord(NamedTuple):
    text: str  # In lower case.
    term: str
    weight: float
    is_guess: bool = False  # Made of several typed words, so it is no loss if no file has it.
    name_parts: tuple[str, ...] = ()  # If it is a whole identifier of several words.


@dataclass(frozen=True)
class Question:
    words: Sequence[QuestionWord]  # One for each term.
    phrase: Sequence[str]  # The terms of the typed words, in their order.
    literals: Sequence[str]
    wanted_roles: Sequence[FileRole]
    symbol_name: SymbolName | None  # If the question is nothing but a name.


def question_word(text: str, weight: float, is_guess: bool = False) -> QuestionWord:
    return QuestionWord(text, stem_words([text])[0], weight, is_guess)


def typed_words(names: Sequence[str]) -> Iterator[QuestionWord]:
    says_something = not all(map(is_stop_word, names))
    for number, name in enumerate(names):
        if says_something and is_stop_word(name):
            continue
        parts = identifier_words(name)
        if len(parts) > 1:
            yield from (question_word(part, NAME_PART_WEIGHT) for part in parts)
            yield question_word("".join(parts), 1)._replace(name_parts=tuple(parts))
        elif parts:
            is_filler = is_filler_word(parts[0], is_first=number == 0)
            yield question_word(parts[0], FILLER_WEIGHT if is_filler else 1)


def guessed_words(names: Sequence[str]) -> Iterator[QuestionWord]:
    """Code may write `time out` as timeout, and `least recently used` as lru."""
    names = [name.lower().replace("_", "") for name in names if name.strip("_")]
    for first, second in pairwise(names):
        if not is_stop_word(first):
            yield question_word(first + second, JOINED_WEIGHT, is_guess=True)
    for three in zip(names, names[1:], names[2:], strict=False):
        initials = "".join(name[0] for name in three)
        if not any(map(is_stop_word, (*three, initials))):
            yield question_word(initials, ACRONYM_WEIGHT, is_guess=True)


def bare_symbol_name(text: str) -> SymbolName | None:
    """`type error` and `static files` are words, though they have the form of a declaration."""
    name = symbol_name_or_none(text)
    is_plain_word = name and not name.owners and name.name.isalpha() and name.name.islower()
    return None if is_plain_word and len(text.split()) > 1 else name


def parse_question(text: str) -> Question:
    if len(text) > MAX_DESCRIPTION_CHARS:
        warn(f"Only the first {MAX_DESCRIPTION_CHARS:,} characters of the query were used.")
        text = text[:MAX_DESCRIPTION_CHARS]
    names = IDENTIFIER.findall(re.sub(r"(?<=\w)(?:n['’]t|['’](?:s|re|ll|ve))\b", "", text))
    if len(names) > MAX_QUESTION_WORDS:
        warn(f"Only the first {MAX_QUESTION_WORDS} words of the query were used.")
        del names[MAX_QUESTION_WORDS:]
    typed = list(typed_words(names))
    if not typed:
        raise ToolError(
            "query has no words. Describe the code, as in `where is the token checked`. For "
            "punctuation, use search_content."
        )
    words: dict[str, QuestionWord] = {}
    for word in (*typed, *guessed_words(names)):
        words.setdefault(word.term, word)
    literals = ("".join(groups).removesuffix("()") for groups in LITERAL_TEXT.findall(text))
    return Question(
        words=list(words.values()),
        phrase=[word.term for word in typed if not word.name_parts],
        literals=list(dict.fromkeys(literals))[:MAX_QUESTION_WORDS],
        symbol_name=bare_symbol_name(text),
        wanted_roles=[
            role
            for role, words in ROLE_REQUESTS.items()
            if re.search(rf"(?i)\b(?:{words})\b", text)
        ],
    )
