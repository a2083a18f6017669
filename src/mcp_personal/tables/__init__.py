"""Cells, and the tables among them. Documents and SQL both read CSV files and workbooks with it.

`delimited` splits a CSV file into rows of text. `workbooks` reads each kind of workbook into
`Sheet`s, which hold the cells that exist, with their merges, links and notes. `number_formats` and
`dates` write a number as its cell means it. `layout.find_tables` takes either's rows and gives
`FoundTable`s: titles, heads and a body. `heads` decides which rows those are, and `cell_kinds` what
a cell's text looks like.
"""
