"""Words that say nothing about a query's subject."""

import re

STOP_WORDS = frozenset(
    re.findall(
        r"\S+",
        """a about all am an and any are aren't as at be been being between but by can can't could
        did didn't do does doesn't don't explain for from goes had has have how i i'm if in into is
        isn't it its me my no not of on or our please say says shall should so some tell than that
        the their them then there these they this those to us was we were what when where which who
        whom whose why will with would you your""",
    )
)


def is_stop_word(word: str) -> bool:
    """Whether an English word says nothing. An acronym, such as IT or WHO, does say something."""
    is_acronym = word.isupper() and len(word) > 1 and word not in ("AND", "OR", "NOT")
    return word.lower() in STOP_WORDS and not is_acronym
