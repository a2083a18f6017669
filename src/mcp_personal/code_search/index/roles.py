"""What a file is for, as far as its path tells."""

import posixpath
import re
from typing import Literal

from mcp_personal.code.source_files import SIDE_FILE
from mcp_personal.core.file_kinds import ending_of, file_kind
from mcp_personal.search.files.traits import GENERATED_NAME, PROSE_ENDINGS, is_test_file

FileRole = Literal["source", "test", "example", "prose", "settings", "generated"]

SETTINGS_ENDINGS = {"cfg", "conf", "ini", "jsonc", "properties", "toml", "xml", "yaml", "yml"}
TEST_FOLDER = re.compile(r"(?:^|/)(?:[^/]*[._-][Tt]ests?|fixtures|__mocks__|__snapshots__|e2e)/")
# Deeper in a tree, only these folders are clearly aside: `src/tools` and `com/example` are source.
INNER_SIDE_FILE = re.compile(
    r"(?i)(?:^|/)(?:_?vendor(?:ed)?|third.?party|examples|samples|demos|bench(?:es|marks?)|mocks"
    r"|(?:[^/]*[_-])?dist)/|\.d\.[cm]?ts$|\.pyi$"
)
# Such a file is known by its folder's name.
FOLDER_FILE_STEMS = ("index", "mod", "lib", "main", "__init__", "init")


def file_role(path: str) -> FileRole:
    name = posixpath.basename(path)
    kind = file_kind(name)
    if re.search(GENERATED_NAME, name) or ending_of(name) == "svg":
        return "generated"
    if is_test_file(path) or TEST_FOLDER.search(path):
        return "test"
    is_notice = name.isupper() and "." not in name  # Such as LICENSE.
    if is_notice or name.endswith(PROSE_ENDINGS) or (kind and kind.family == "document"):
        return "prose"
    if SIDE_FILE.match(path) or INNER_SIDE_FILE.search(path):
        return "example"
    if kind or ending_of(name) in SETTINGS_ENDINGS:
        return "settings"
    return "source"


def spoken_file_name(path: str) -> str:
    """What people call a file: `cors` for both `cors.py` and `cors/src/index.ts`."""
    *folders, name = path.split("/")
    stem = name.partition(".")[0]
    folders = [folder for folder in folders if folder != "src"]
    return folders[-1] if stem in FOLDER_FILE_STEMS and folders else stem


def tested_module_name(path: str) -> str:
    """`cart` for `test_cart.py`, `cart.test.ts`, `cart_spec.rb` and `CartTest.java`."""
    return (
        re.sub(r"^test_|[_-](?:tests?|spec)$|Tests?$", "", spoken_file_name(path))
        .strip("_")
        .lower()
    )
