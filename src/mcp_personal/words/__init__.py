"""What any ranked search needs, whether it searches pages or source code.

`splitting` cuts text and identifiers into words, `stop_words` knows the English ones that say
nothing, `stems` reduces a word to its Snowball stem, and `bm25` scores a match. `languages` tells a
text's language, and a `Vocabulary` of `forms` finds a word's inflections, compounds and spellings.
"""
