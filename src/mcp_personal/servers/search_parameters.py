"""Parameters that several search tools share."""

from typing import Annotated

Folder = Annotated[str, "A folder."]
Place = Annotated[str, "Folder or file."]
Filter = Annotated[str, "fzf query, no regex: fuzzy 'exact 'a phrase' ^start end$ !not a | b"]
Hidden = Annotated[bool, "Hidden files too."]
FollowLinks = Annotated[bool, "Follow symlinks."]
Exclude = Annotated[list[str] | None, "Globs to leave out."]
Multiline = Annotated[bool, "Match whole files' text."]
CaseSensitive = Annotated[bool, "Always match case."]
IgnoreCase = Annotated[bool, "Never match case."]
Exact = Annotated[bool, "No fuzzy gaps."]
