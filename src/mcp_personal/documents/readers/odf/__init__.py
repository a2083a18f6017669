"""Reads OpenDocument texts and presentations: `read_opendocument`.

`OdfStyles` knows the styles and lists, and `OdfWalker` feeds the text to a `RunningText`.
"""
