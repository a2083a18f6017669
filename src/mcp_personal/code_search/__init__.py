"""`find_code`: from a question in words to the functions and sections that answer it.

`index` keeps a tree's text as numbers, `query` turns a question into the terms to look for, and
`ranking` scores files and then their passages. `results` words the reply.
"""
