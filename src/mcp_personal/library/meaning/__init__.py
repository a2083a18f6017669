"""Search by meaning. A `Model` turns text into a vector, `vectors` stores one for each page, and a
`Meaning` (`similarity`) says how near each page is to a query.
"""
