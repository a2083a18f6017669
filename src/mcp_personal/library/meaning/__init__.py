"""Search by meaning. A `Model` turns text into a vector. `passages` makes those of a page, and
`vectors` stores them. A `Meaning` (`similarity`) says how near each page is to a query.
"""
