"""A page as it is laid out.

`phrases.page_phrases` groups a page's `words` into `Phrase`s. Those that are in no table become
`paragraphs`. `markdown.page_markdown` writes both, and checks that no word is lost and that no row
is torn apart (`torn_rows`). Where a check fails, `spacing` sets the phrases out with spaces.
"""
