"""What a question asks for.

A `Question` is the text taken apart into `QuestionWord`s. `word_forms` finds the terms by which a
tree may spell each of them: its stem, an abbreviation, a synonym, or the word without a typo.
"""
