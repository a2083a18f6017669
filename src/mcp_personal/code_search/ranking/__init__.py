"""Scoring a corpus against a question.

`Hits` are all the places where the question's words stand. `file_evidence` measures every file by
them, and `passage_evidence` the passages of the best files. `ranked_passages` adds up the evidence
by the table in `weights`.
"""
