"""The uses of a target, file by file: each occurrence of its name is resolved and judged."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mcp_personal.code.source_files import grammar_of, symbols_around
from mcp_personal.code.symbols import LABEL_KINDS, innermost_symbol
from mcp_personal.core.calls import CALL, warn
from mcp_personal.references.definitions import (
    AnyDefinition,
    definition_title,
    enclosing_definition,
)
from mcp_personal.references.expressions import Expression, MemberOf, Named
from mcp_personal.references.inheritance import overrides
from mcp_personal.references.nodes import Node, above, last_child, node_text
from mcp_personal.references.project import lines_matching
from mcp_personal.references.resolving.parsed_files import ParsedFile, word_offsets
from mcp_personal.references.resolving.values import Declared, Frame
from mcp_personal.references.targets import Certainty, Target
from mcp_personal.references.unresolved import (
    COMMENTED_LINE,
    PlainDefinition,
    hidden_code_offsets,
    kind_by_shape,
    may_hold_code,
    parsed_lines_using,
    plain_definitions,
)
from mcp_personal.search.files.traits import is_test_file

MAX_PARSED_BYTES = 20_000_000  # In one call.
MAX_ALIASES = 20


class Use(NamedTuple):
    path: str
    line: int
    kind: str
    certainty: Certainty
    text: str  # The whole line.
    name: str  # As it is spelled there.
    enclosing: str = ""
    of: str = ""  # Which of several definitions it uses.
    leads_to: AnyDefinition | None = None  # What to look for next, at a greater depth.


class UseFilter(NamedTuple):
    kind: str = ""
    tests: bool = True
    keeps_leads: bool = False  # A lead holds its whole syntax tree in memory.

    def skips(self, path: str, root: str) -> bool:
        return not self.tests and is_test_file(path.removeprefix(root))


class UseFinder:
    def __init__(self, target: Target, wanted: UseFilter) -> None:
        self.target = target
        self.wanted = wanted
        self.resolver = target.resolver
        self.project = target.resolver.project
        self.names: list[tuple[str, str]] = [(target.name, "")]  # Each with its one file, if any.
        self.override_count = 0

    def uses(self) -> Iterator[Use]:
        """File by file. An import under another name adds that name to the search."""
        for definition in self.target.declared:
            self.add_default_imports(definition.path)
        for name, only_file in self.names:  # The list grows as it is read.
            for path, lines in self.mentions(name, only_file).items():
                CALL.get().check()
                found = [use for use in self.in_file(path, name, lines) if self.is_wanted(use)]
                yield from sorted(found, key=lambda use: (use.line, -use.certainty))
                self.resolver.free_memory()

    def is_wanted(self, use: Use) -> bool:
        is_doubted_alias = use.name != self.target.name and use.certainty < Certainty.SURE
        return use.certainty > 0 and self.wanted.kind in ("", use.kind) and not is_doubted_alias

    def mentions(self, name: str, only_file: str) -> Mapping[str, Mapping[int, str]]:
        if only_file:
            return {only_file: dict(enumerate(self.project.text(only_file).split("\n"), 1))}
        root = self.project.searched.root.as_posix()
        return {
            path: lines
            for path, lines in self.project.lines_with(name).items()
            if not self.wanted.skips(path, root) and may_hold_code(path)
            if self.target.may_be_used_in(path)
        }

    def in_file(self, path: str, name: str, lines: Mapping[int, str]) -> Iterator[Use]:
        if self.resolver.parsed_bytes > MAX_PARSED_BYTES:
            warn(
                f"Too many files hold {name} to parse them all, so the rest are listed as "
                "unsure. Narrow path."
            )
            yield from self.in_plain_text(path, name, lines)
        elif file := self.resolver.parsed(path):
            for offset in word_offsets(file.text, name):
                leaf = file.leaf_at(offset)
                if use := self.at_leaf(file, leaf, name):
                    line = leaf.start_point[0] + 1 + file.text.count(b"\n", leaf.start_byte, offset)
                    yield use._replace(line=line, text=lines.get(line, ""))
            yield from self.in_hidden_code(file, name, lines)
        else:
            yield from self.in_other_language(path, name, lines)

    def at_leaf(self, file: ParsedFile, leaf: Node, name: str) -> Use | None:
        language = file.language
        declaration = language.declaration(leaf, name)
        kind = ""
        expression: Expression
        if declaration and declaration.name == name:
            expression, kind = self.used_by(Declared(declaration, Frame(file)))
            if kind == "subclass":
                return self.new_use(file, leaf, name, kind, Certainty.SURE)
            if expression is None:
                return None
        elif not language.is_name(leaf):
            return None
        elif node_text(leaf) == name and "string" not in leaf.type:
            expression = language.reference(leaf)
        else:
            expression = Named(name, leaf) if "string" in leaf.type else None
            if expression is None:
                return None
        referents = self.resolver.referents(expression, Frame(file))
        if expression is not None and not isinstance(expression, tuple):
            expression = language.expression(expression)
        certainty = self.target.certainty(referents, expression, file, leaf)
        if certainty is Certainty.UNRELATED:
            return None
        if certainty is Certainty.SURE:
            self.add_alias(file, leaf)
        use = self.new_use(file, leaf, name, kind or language.use_kind(leaf), certainty)
        used = [r for r in referents if isinstance(r, Declared) and self.target.includes(r)]
        return use._replace(of=definition_title(used[0])) if used else use

    def used_by(self, declared: Declared) -> tuple[Expression, str]:
        """What a declaration of the name also uses, and with which kind if its place cannot say."""
        found, file = declared.declaration, declared.frame.file
        if found.kind == "import":
            return found.value, "import"
        if found.kind == "prototype":
            return Named(found.name, found.name_node), "other"
        if found.kind != "variable" and any(
            overrides(self.resolver, declared, each) for each in self.target.declared
        ):
            self.override_count += 1
            return None, "subclass" if self.wanted.kind == "subclass" else ""
        is_definition = any(
            each.path == declared.path
            and each.declaration.name_node.start_byte == found.name_node.start_byte
            for each in self.target.declared
        )
        if found.also_uses is not None:
            return found.also_uses, ""
        if is_definition or found.kind != "variable" or file.language.binds_in_order:
            return None, ""
        if found.is_member:
            return MemberOf(found.owner, found.name), "write"
        is_first = next(
            e for e in self.resolver.declared_in([file.path], found.name) if e.key == declared.key
        )
        is_repeated = is_first.declaration.name_node != found.name_node
        return (Named(found.name, found.name_node), "write") if is_repeated else (None, "")

    def new_use(
        self, file: ParsedFile, leaf: Node, name: str, kind: str, certainty: Certainty
    ) -> Use:
        enclosing = enclosing_definition(file, leaf)
        title = definition_title(enclosing) if enclosing else ""
        lead = enclosing if self.wanted.keeps_leads else None
        return Use(file.path, 0, kind, certainty, "", name, title, leads_to=lead)

    def add_alias(self, file: ParsedFile, leaf: Node) -> None:
        """If a use is the `a` of `a as b`, look for `b` too."""
        for holder in (above(leaf), above(leaf, 2)):
            for other in (
                last_child(holder),
                holder.named_child(0) if holder.named_child_count else None,
            ):
                other = (other and other.child_by_field_name("property")) or other
                if other is None or other.child_count or other == leaf:
                    continue
                found = file.language.declaration(other, node_text(other))
                if (
                    found
                    and found.kind == "import"
                    and self.is_imported_by(Declared(found, Frame(file)))
                ):
                    if found.name == "default":
                        self.add_default_imports(file.path)
                    else:
                        self.add_name(
                            found.name, file.path if found.is_private or found.is_local else ""
                        )
        if re.match(rb"export default|module\.exports *=", above(leaf).text or b""):
            self.add_default_imports(file.path)

    def is_imported_by(self, declared: Declared) -> bool:
        referents = self.resolver.referents(declared.declaration.value, declared.frame)
        return any(map(self.target.includes, referents))

    def add_name(self, name: str, only_file: str) -> None:
        is_new = not {(name, only_file), (name, "")} & set(self.names)
        if is_new and sum(not file for _, file in self.names) <= MAX_ALIASES:
            self.names.append((name, only_file))

    def add_default_imports(self, path: str) -> None:
        """Whoever imports a file's default export chooses a name for it."""
        file = self.resolver.parsed(path)
        regex = file.language.default_import_line(path) if file else ""
        if not file or not regex:
            return
        exports = (
            self.resolver.declared_in([path], "default"),
            self.resolver.declared_in([path], "module.exports"),
        )
        if not any(self.is_imported_by(each) for found in exports for each in found):
            return
        root = self.project.searched.root.as_posix()
        for importer, lines in lines_matching(self.project.searched, regex).items():
            for found in re.finditer(regex, "\n".join(lines.values())):
                if not self.wanted.skips(importer, root):
                    self.add_name(
                        found[found.lastindex or 0],
                        "" if found[0].startswith("default") else importer,
                    )

    def in_hidden_code(
        self, file: ParsedFile, name: str, lines: Mapping[int, str]
    ) -> Iterator[Use]:
        """C's directives and macros, and the template of a Vue file."""
        text = self.project.text(file.path).encode()
        for offset in hidden_code_offsets(text, file.text, name) if text != file.text else ():
            line = text.count(b"\n", 0, offset) + 1
            before = text[max(0, offset - 40) : offset]
            if re.search(rb"#\s*define\s+$", before):
                continue
            certainty = Certainty.UNSURE
            if file.language.has_one_definition and not before.rstrip().endswith((b".", b"->")):
                certainty = self.hidden_certainty(file, name, offset)
            yield self.plain_use(file.path, name, line, lines.get(line, ""), certainty)

    def hidden_certainty(self, file: ParsedFile, name: str, offset: int) -> Certainty:
        leaf = file.leaf_at(offset)
        expression = Named(name, leaf)
        return self.target.certainty(
            self.resolver.referents(expression, Frame(file)), expression, file, file.root
        )

    def in_other_language(self, path: str, name: str, lines: Mapping[int, str]) -> Iterator[Use]:
        using = parsed_lines_using(path, name)
        if using is None:
            yield from self.in_plain_text(path, name, lines)
            return
        self.resolver.parsed_bytes += len(self.project.text(path))
        defining = {each.symbol.line for each in plain_definitions(path, name, lines)}
        for line in sorted(using):
            text = lines.get(line, "")
            # A definition of one line may use the name again.
            if (
                line not in defining
                or len(list(word_offsets(text.encode(errors="replace"), name))) > 1
            ):
                yield self.plain_use(path, name, line, text, self.target.by_name_alone(path))

    def plain_use(self, path: str, name: str, line: int, text: str, certainty: Certainty) -> Use:
        grammar = grammar_of(path)
        symbol = innermost_symbol(
            symbols_around(path, grammar, [line]) if grammar else [], line, line
        )
        use = Use(path, line, kind_by_shape(text, name), certainty, text, name)
        if not symbol:
            return use
        lead = None if symbol.kind in LABEL_KINDS else PlainDefinition(path, symbol)
        return use._replace(enclosing=symbol.qualified_name, leads_to=lead)

    def in_plain_text(self, path: str, name: str, lines: Mapping[int, str]) -> Iterator[Use]:
        for line, text in lines.items():
            if not re.match(COMMENTED_LINE, text):
                yield Use(path, line, kind_by_shape(text, name), Certainty.UNSURE, text, name)
