"""Making the index mirror the library.

`update` leads a run. A `LibraryWalk` finds the files, and `members` adds what archives and mails
hold. An `IndexRun` reads the new ones, in workers: small files in `batches`, and a long or scanned
PDF through an `Extraction`. The workers' jobs are in `page_reading`.
"""
