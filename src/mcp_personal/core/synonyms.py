"""The other names that a caller may give a parameter. No schema lists them."""

from collections import Counter
from collections.abc import Collection

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result

SEARCH_TEXT_NAMES = "query pattern keyword fuzzy_filter filter q search text"
FILE_NAMES = "path file file_path filepath filename file_name"
# Each listed name, and the names that callers guess for it.
PARAMETER_SYNONYMS = {
    "query": f"{SEARCH_TEXT_NAMES} regex sql question",
    "fuzzy_filter": SEARCH_TEXT_NAMES,
    "filter": "query keyword fuzzy_filter q search",
    "keyword": SEARCH_TEXT_NAMES,
    "value": SEARCH_TEXT_NAMES,
    "pattern": "query glob regex name file_pattern",
    "name": "symbol query keyword pattern",
    "symbol": "symbols function",
    "file": f"{FILE_NAMES} document",
    "file_path": FILE_NAMES,
    "path": "file file_path filepath folder directory dir root",
    "db_path": f"{FILE_NAMES} database database_path db",
    "to": f"{FILE_NAMES} output destination",
    "file_pattern": "glob include",
    "file_types": "file_type",
    "limit": "max_results top_k",
    "max_results": "limit top_k",
    "hidden": "include_hidden",
    "include_hidden": "hidden",
    "ignore_case": "case_insensitive",
    "context_lines": "context",
    "depth": "max_depth",
    "max_depth": "depth",
    "start": "offset",
    "flags": "fd_flags",
    "rg_flags": "flags",
    "lines": "line line_range range",
    "revision": "rev ref commit",
    "page": "pages page_label",
    "pages": "page_label",
    # Not `page`: a match's page is a physical number, which `part` would take for a label.
    "part": "pages page_label slide sheet heading section",
    "table_name": "table name",
    "params": "parameters",
    "document_id": "doc_id id",
    "chunk_id": "id",
}


def synonyms_of(parameters: Collection[str]) -> dict[str, str]:
    """Each synonym that can mean only one of these parameters, and that parameter."""
    pairs = [
        (synonym, name)
        for name in parameters
        for synonym in PARAMETER_SYNONYMS.get(name, "").split()
        if synonym not in parameters
    ]
    meanings = Counter(synonym for synonym, _ in pairs)
    return {synonym: name for synonym, name in pairs if meanings[synonym] == 1}


def with_listed_names(arguments: Result, synonyms: dict[str, str]) -> Result:
    """The arguments, with each synonym replaced by the name that the schema lists."""
    renamed: Result = {}
    given_as: dict[str, str] = {}
    for name, value in arguments.items():
        listed = synonyms.get(name, name)
        if value is None:  # Null means the default, so it clashes with nothing.
            renamed.setdefault(listed, None)
            continue
        if listed in given_as:
            raise ToolError(f"{given_as[listed]} and {name} mean the same. Give only {listed}.")
        given_as[listed] = name
        renamed[listed] = value
    return renamed
