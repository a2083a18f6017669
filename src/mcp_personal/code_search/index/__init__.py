"""A tree's text, kept in memory as one long array of numbers.

A `CodeVocabulary` numbers the identifiers, and knows the terms (word stems) that each holds. An
`IndexedFile` is a file's identifiers in order. Once it has been parsed, its `Outline` cuts it into
`CodePassage`s. A `TreeIndex` reads again what has changed, and joins the files into a `CodeCorpus`.
`PastCommits` holds the subjects of the tree's commits. A tree too large for all this is first
narrowed to a `Shortlist` by rg.
"""
