"""Answering a query, step by step.

`keywords` parses it into a `KeywordQuery`, `spelling` corrects that, and `terms` makes it the
`SearchTerms` that fit this index's languages. A `PageScope` bounds the pages, and `names` finds the
documents that the query names. A `Ranking` orders the pages: `matches` locates the terms on each,
as a `MatchedPage`, and `scoring` weighs them. `citations` and `snippets` make the results.
"""
