"""One use of a name, and which uses the caller wants."""

from typing import NamedTuple

from mcp_personal.references.project import ProjectFiles
from mcp_personal.references.targets.definitions import AnyDefinition
from mcp_personal.references.targets.target import Certainty
from mcp_personal.search.files.traits import is_test_file


class Use(NamedTuple):
    path: str
    line: int
    kind: str
    certainty: Certainty
    text: str  # The whole line.
    name: str  # As it is spelled there.
    enclosing: str = ""
    of: str = ""  # The definition that it uses.
    leads_to: AnyDefinition | None = None  # What to look for next, at a greater depth.


class UseFilter(NamedTuple):
    kind: str = ""
    tests: bool = True

    def skips(self, path: str, project: ProjectFiles) -> bool:
        return not self.tests and is_test_file(path.removeprefix(project.root))
