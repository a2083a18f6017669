"""Compares two documents of any formats.

`blocks` turns each into a list of `TextBlock`s: its paragraphs, headings and rows. `alignment`
finds the words that both share, whatever block they stand in, so that a new line break or page
break is no change. `marking` writes the blocks that have other words, and `comparison` runs it all.
"""
