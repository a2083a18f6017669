"""Parameters that several search tools share."""

from typing import Annotated

Folder = Annotated[str, "Folder to search."]
Place = Annotated[str, "Folder or file."]
Filter = Annotated[str, "fzf query, no regex: fuzzy 'exact 'a phrase' ^start end$ !not a | b"]
Hidden = Annotated[bool, "Include hidden files."]
FollowLinks = Annotated[bool, "Follow symlinks."]
Exclude = Annotated[list[str] | None, "Globs to leave out."]
Multiline = Annotated[bool, "Match each file's whole text."]
CaseSensitive = Annotated[bool, "Always match case."]
IgnoreCase = Annotated[bool, "Even for capitals."]
Exact = Annotated[bool, "Terms are substrings."]
