"""Paths that go into a file, such as `mail/offer.eml/a.zip/sales.csv`.

`locate` turns a caller's path into an `InputFile`, which names a file on disk or a member inside
one. It opens nothing, and can be sent to a worker. There, `opening` reads its bytes, and `walking`
goes through everything that an archive, a mail or a mailbox holds.

A container has a `MemberList`. `archives` makes that of a ZIP or tar file, `mailboxes` that of an
mbox, and `mail` that of a message (`mime` splits it, and `outlook` converts a .msg file).
Members are unpacked into memory or into a temporary file with no name, never under their own.
"""
