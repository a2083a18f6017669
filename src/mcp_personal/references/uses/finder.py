"""The uses of a target, file by file: each occurrence of its name is resolved and judged."""

import re
from collections.abc import Iterator, Mapping

from mcp_personal.core.calls import CALL, warn
from mcp_personal.references.expressions import Expression, MemberOf, Named
from mcp_personal.references.nodes import Node, node_role, node_text
from mcp_personal.references.resolving.parsed_files import ParsedFile
from mcp_personal.references.resolving.values import Declared, Frame
from mcp_personal.references.targets.definitions import definition_title, enclosing_definition
from mcp_personal.references.targets.inheritance import overrides
from mcp_personal.references.targets.target import Certainty, Target
from mcp_personal.references.unresolved import hidden_code_offsets, may_hold_code
from mcp_personal.references.uses.aliases import AliasList, SearchedName
from mcp_personal.references.uses.plain import plain_use, uses_by_name, uses_in_text
from mcp_personal.references.uses.use import Use, UseFilter

MAX_PARSED_BYTES = 20_000_000  # In one call.


class UseFinder:
    def __init__(self, target: Target, wanted: UseFilter) -> None:
        self.target = target
        self.wanted = wanted
        self.resolver = target.resolver
        self.project = target.resolver.project
        self.aliases = AliasList(target)
        self.override_count = 0

    def uses(self) -> Iterator[Use]:
        for searched in self.aliases.names:  # The list grows as it is read.
            for path, lines in self.mentions(searched).items():
                CALL.get().check()
                if self.wanted.skips(path, self.project):
                    continue
                found = self.in_file(path, searched.name, lines)
                for use in sorted(found, key=lambda use: (use.line, -use.certainty)):
                    if use.certainty is not Certainty.UNRELATED and self.wanted.kind in (
                        "",
                        use.kind,
                    ):
                        yield use
                self.resolver.free_memory()

    def mentions(self, searched: SearchedName) -> Mapping[str, Mapping[int, str]]:
        if searched.only_file:
            return {searched.only_file: {}}
        found = dict(self.project.lines_with(searched.name))
        for each in self.target.declared:  # One that was named by its line may be a hidden file.
            if self.project.is_under_path(each.path):
                found.setdefault(each.path, {})
        return {
            path: lines
            for path, lines in found.items()
            if may_hold_code(path) and self.target.may_be_used_in(path)
        }

    def in_file(self, path: str, name: str, lines: Mapping[int, str]) -> Iterator[Use]:
        if self.resolver.parsed_bytes > MAX_PARSED_BYTES:
            warn(
                f"Too many files hold {name} to parse them all, so the rest are listed as "
                "unsure. Narrow path."
            )
            yield from uses_in_text(path, name, lines)
            return
        if text := self.project.text(path):  # rg does not decode old encodings.
            every_line = enumerate(text.split("\n"), 1)
            lines = {number: line for number, line in every_line if name in line}
        if file := self.resolver.parsed(path):
            for offset, leaf in file.occurrences(name, file.root):
                if use := self.at_leaf(file, leaf, name):
                    line = use.line + file.text.count(b"\n", leaf.start_byte, offset)
                    yield use._replace(line=line, text=lines.get(line, ""))
            yield from self.in_hidden_code(file, name, lines)
        else:
            self.resolver.parsed_bytes += len(text)
            yield from uses_by_name(self.target, path, name, lines)

    def at_leaf(self, file: ParsedFile, leaf: Node, name: str) -> Use | None:
        language = file.language
        declaration = language.declaration(leaf, name)
        if declaration and declaration.name == name:
            return self.at_declaration(Declared(declaration, Frame(file)))
        if not language.is_name(leaf):
            return None
        if "string" in leaf.type:  # A quoted annotation.
            return self.judged(file, leaf, name, Named(name, leaf))
        if node_text(leaf) != name:
            return None
        return self.judged(file, leaf, name, language.reference(leaf))

    def at_declaration(self, declared: Declared) -> Use | None:
        """A declaration may be a use too: an import, an override, or a second assignment."""
        found, file = declared.declaration, declared.frame.file
        leaf, name = found.name_node, found.name
        if found.kind == "import":
            return self.judged(file, leaf, name, found.value, "import")
        if found.kind == "prototype":
            return self.judged(file, leaf, name, Named(name, leaf))
        bases = self.target.declared if found.kind == "function" else []
        if any(overrides(self.resolver, declared, base) for base in bases):
            self.override_count += 1
            is_asked_for = self.wanted.kind == "subclass"
            return new_use(file, leaf, name, "subclass", Certainty.SURE) if is_asked_for else None
        if found.also_uses is not None:
            use = self.judged(file, leaf, name, found.also_uses)
            # pytest chooses a parameter's fixture when it runs, and a plugin may override it.
            is_fixture = "parameter" in node_role(leaf)
            return use._replace(certainty=Certainty.UNSURE) if use and is_fixture else use
        is_assignment = found.kind == "variable" and not file.language.binds_in_order
        return self.at_assignment(declared) if is_assignment else None

    def at_assignment(self, declared: Declared) -> Use | None:
        """Where assigning declares, as in Python, all but the definition itself are writes."""
        found, file = declared.declaration, declared.frame.file
        leaf, name = found.name_node, found.name
        alike = (
            each
            for each in self.resolver.declared_in([file.path], name)
            if each.key == declared.key
        )
        is_first = next(alike, declared).declaration.name_node == leaf
        if found.is_member and not (is_first and self.target.includes(declared)):
            return self.judged(file, leaf, name, MemberOf(found.owner, name), "write")
        if not is_first and self.target.includes(declared):
            return new_use(file, leaf, name, "write", Certainty.SURE)
        return None

    def judged(
        self, file: ParsedFile, leaf: Node, name: str, expression: Expression, kind: str = ""
    ) -> Use | None:
        if expression is not None and not isinstance(expression, tuple):
            expression = file.language.expression(expression)
        referents = self.resolver.referents(expression, Frame(file))
        certainty = self.target.certainty(referents, expression, file, leaf)
        if certainty is Certainty.UNRELATED:
            return None
        if certainty is Certainty.SURE:
            self.aliases.note_use(file, leaf)
        elif name != self.target.name:
            if isinstance(expression, MemberOf) and SearchedName(name) not in self.aliases.names:
                return None  # An alias that is private to its file is nothing's member.
            certainty = Certainty.UNSURE
        use = new_use(file, leaf, name, kind or file.language.use_kind(leaf), certainty)
        used = [r for r in referents if isinstance(r, Declared) and self.target.includes(r)]
        return use._replace(of=definition_title(used[0])) if used else use

    def in_hidden_code(
        self, file: ParsedFile, name: str, lines: Mapping[int, str]
    ) -> Iterator[Use]:
        """What the parser was not shown: C's directives and macros, and a Vue file's template."""
        text = self.project.text(file.path).encode()
        for offset in hidden_code_offsets(text, file.text, name):
            before = text[max(0, offset - 40) : offset]
            if re.search(rb"#\s*define\s+$", before):
                continue
            certainty = Certainty.UNSURE
            if not before.rstrip().endswith((b".", b"->")):
                bare = Named(name, file.leaf_at(offset))
                referents = self.resolver.referents(bare, Frame(file))
                certainty = self.target.certainty(referents, bare, file, file.root)
            line = text.count(b"\n", 0, offset) + 1
            yield plain_use(file.path, name, line, lines.get(line, ""), certainty)


def new_use(file: ParsedFile, leaf: Node, name: str, kind: str, certainty: Certainty) -> Use:
    """It still lacks the text of its line."""
    enclosing = enclosing_definition(file, leaf)
    title = definition_title(enclosing) if enclosing else file.language.test_title(leaf)
    line = leaf.start_point[0] + 1
    return Use(file.path, line, kind, certainty, "", name, title, leads_to=enclosing)
