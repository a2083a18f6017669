"""The other names under which a target is imported or exported."""

import re
from typing import NamedTuple

from mcp_personal.references.languages.script_forms import COMMONJS_EXPORT
from mcp_personal.references.nodes import Node, above, child, first_child, last_child, node_text
from mcp_personal.references.project import lines_matching
from mcp_personal.references.resolving.parsed_files import ParsedFile
from mcp_personal.references.resolving.values import Declared, Frame
from mcp_personal.references.targets.target import Target

MAX_EXPORTED_ALIASES = 20  # Each takes a search of the whole path.
DEFAULT_EXPORTS = ("default", COMMONJS_EXPORT)


class SearchedName(NamedTuple):
    name: str
    only_file: str = ""  # Where an alias is private to one file.


class AliasList:
    """The target's own name first. More are added while the uses of the earlier ones are read."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.resolver = target.resolver
        self.names = [SearchedName(target.name)]
        for definition in target.declared:
            self.add_default_imports(definition.frame.file)

    def add(self, alias: SearchedName) -> None:
        is_known = alias in self.names or SearchedName(alias.name) in self.names
        exported = sum(not each.only_file for each in self.names)
        if not is_known and (alias.only_file or exported <= MAX_EXPORTED_ALIASES):
            self.names.append(alias)

    def leads_to_target(self, alias: Declared) -> bool:
        referents = self.resolver.referents(alias.declaration.value, alias.frame)
        return alias.declaration.kind == "import" and any(map(self.target.includes, referents))

    def note_use(self, file: ParsedFile, leaf: Node) -> None:
        """If a use is the `a` of `a as b`, `b = require("m").a` or `exports.b = a`, add `b`."""
        holders = (above(leaf), above(leaf, 2))
        for end in filter(None, (*map(first_child, holders), *map(last_child, holders))):
            other = child(end, "property") or end
            if other.child_count or other == leaf:
                continue
            found = file.language.declaration(other, node_text(other))
            if not found or found.kind != "import":
                continue
            if found.name in DEFAULT_EXPORTS:
                self.add_default_imports(file)
            elif self.leads_to_target(Declared(found, Frame(file))):
                is_exported = not found.is_private and not found.is_local
                self.add(SearchedName(found.name, "" if is_exported else file.path))
        if node_text(above(leaf)).startswith(("export default", COMMONJS_EXPORT)):
            self.add_default_imports(file)

    def add_default_imports(self, file: ParsedFile) -> None:
        """Whoever imports a file's default export chooses a name for it."""
        regex = file.language.default_import_line(file.path)
        exports = (each for name in DEFAULT_EXPORTS for each in file.declarations(name))
        if not regex or not any(self.leads_to_target(Declared(e, Frame(file))) for e in exports):
            return
        for importer, lines in lines_matching(self.resolver.project.searched, regex).items():
            for found in re.finditer(regex, "\n".join(lines.values())):
                may_be_exported = found[0].startswith("default")  # As in `export {default as a}`.
                name = found[found.lastindex or 0]
                self.add(SearchedName(name, "" if may_be_exported else importer))
