"""Reads word processors' files: `read_docx`, `read_doc` and `read_rtf`.

The three formats hold the same things in different notations. Each reader feeds its runs, fields
and notes to a `RunningText`, which makes the passages, so all three read alike.
"""
