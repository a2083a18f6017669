"""Parameters that several search tools share."""

from typing import Annotated

Folder = Annotated[str, "Folder to search."]
Filter = Annotated[str, "fzf query, not a regex: fuzzy 'exact 'a phrase' ^start end$ !not a | b"]
Hidden = Annotated[bool, "Include hidden files and folders."]
Exclude = Annotated[list[str] | None, "Globs of files or folders to leave out."]
Multiline = Annotated[bool, "Match each file's whole text, so terms may be on different lines."]
CaseSensitive = Annotated[bool, "Always match case. By default only a term with a capital does."]
Exact = Annotated[bool, "Match terms as substrings, not fuzzily."]

Place = Annotated[str, "Folder or file to search."]
