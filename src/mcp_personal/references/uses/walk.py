"""All the uses of a symbol or a file, and then the uses of their users, down to a depth."""

from collections.abc import Iterator
from typing import NamedTuple

from mcp_personal.code.languages.native import RUST_GRAMMAR
from mcp_personal.code.source_files import symbols_around
from mcp_personal.code.symbols import TEST_MODULES
from mcp_personal.core.calls import warn
from mcp_personal.references.resolving.resolver import Resolver
from mcp_personal.references.resolving.values import Declared
from mcp_personal.references.targets.definitions import definition_line, definition_title
from mcp_personal.references.targets.target import Certainty, Target
from mcp_personal.references.uses.finder import UseFinder
from mcp_personal.references.uses.implementers import constructed_types, unnamed_implementers
from mcp_personal.references.uses.importers import importers_of
from mcp_personal.references.uses.use import Use, UseFilter

MAX_FOLLOWED_USERS = 100

UsedThing = Target | str  # A symbol, or the path of a file.


class UseAtDepth(NamedTuple):
    use: Use
    depth: int


def uses_of_target(target: Target, wanted: UseFilter, counts_overrides: bool) -> Iterator[Use]:
    finder = UseFinder(target, wanted)
    by_name = []  # Only when all files are read is it known whether a library has the name too.
    for use in finder.uses():
        if use.certainty is Certainty.BY_NAME:
            by_name.append(use)
        else:
            yield use
    certainty = Certainty.UNSURE if target.seen_in_library else Certainty.SURE
    yield from (use._replace(certainty=certainty) for use in by_name)
    if wanted.kind in ("", "call"):
        for constructed in constructed_types(target):
            own_type = Target(target.resolver, constructed.declaration.name, [constructed])
            yield from uses_of_target(
                own_type, wanted._replace(kind="call"), counts_overrides=False
            )
    if wanted.kind == "subclass":
        yield from unnamed_implementers(target, wanted)
    elif counts_overrides and (count := finder.override_count):
        noun = "override" if count == 1 else "overrides"
        warn(f"{target.name} has {count} {noun}, which kind=subclass lists.")


def rust_test_modules(path: str) -> list[range]:
    """The lines of each `mod tests { ... }`."""
    symbols = symbols_around(path, RUST_GRAMMAR, None) if path.endswith(".rs") else []
    modules = (each for each in symbols if each.kind == "namespace" and each.name in TEST_MODULES)
    return [range(each.line, each.end_line + 1) for each in modules]


class ReferenceWalk:
    def __init__(self, resolver: Resolver, wanted: UseFilter, max_depth: int) -> None:
        self.resolver = resolver
        self.wanted = wanted
        self.max_depth = max_depth
        self.listed: set[tuple[str, int]] = set()
        self.followed: set[object] = set()
        self.test_modules: dict[str, list[range]] = {}  # By file.

    def uses(self, first: UsedThing) -> Iterator[UseAtDepth]:
        """Each line once. Sure uses come as they are found, so a full page ends the work."""
        for found in self.sure_then_unsure(first):
            place = (found.use.path, found.use.line)
            if place not in self.listed:
                self.listed.add(place)
                yield found

    def sure_then_unsure(self, first: UsedThing) -> Iterator[UseAtDepth]:
        if isinstance(first, Target):
            self.followed.update((each.path, definition_line(each)) for each in first.definitions)
        else:
            self.followed.add(first)
        unsure: list[UseAtDepth] = []
        things = [first]
        for depth in range(1, self.max_depth + 1):
            users: list[UsedThing] = []
            for thing in things:
                for use in self.uses_of(thing, depth):
                    if not self.wanted.tests and self.is_in_test_module(use):
                        continue
                    if use.certainty < Certainty.SURE:  # Its lead would keep a whole tree alive.
                        unsure.append(UseAtDepth(use._replace(leads_to=None), depth))
                        continue
                    yield UseAtDepth(use, depth)
                    if depth < self.max_depth and (user := self.new_user(use, thing)):
                        users.append(user)
            things = users
        if any(each.depth < self.max_depth for each in unsure):
            warn("Unsure uses are listed, but their own users were not followed.")
        yield from unsure

    def is_in_test_module(self, use: Use) -> bool:
        if use.path not in self.test_modules:
            self.test_modules[use.path] = rust_test_modules(use.path)
        return any(use.line in lines for lines in self.test_modules[use.path])

    def uses_of(self, thing: UsedThing, depth: int) -> Iterator[Use]:
        """A use says what it is `of` only where that could be one of several things."""
        if isinstance(thing, str):
            for use in importers_of(self.resolver, thing, self.wanted):
                yield use if depth > 1 else use._replace(of="")
        elif depth == 1:
            for use in uses_of_target(thing, self.wanted, counts_overrides=True):
                yield use if len(thing.definitions) > 1 else use._replace(of="")
        else:
            # A function that writes or reads something is itself called.
            is_about_data = self.wanted.kind in ("write", "other")
            wanted = self.wanted._replace(kind="call") if is_about_data else self.wanted
            for use in uses_of_target(thing, wanted, counts_overrides=False):
                yield use._replace(of=definition_title(thing.definitions[0]))

    def new_user(self, use: Use, thing: UsedThing) -> UsedThing | None:
        """The file or the symbol in which a use stands, unless it was followed before."""
        lead = use.leads_to
        if isinstance(thing, Target) and (lead is None or use.kind == "import"):
            return None
        key = (lead.path, definition_line(lead)) if lead else use.path
        if key in self.followed:
            return None
        if len(self.followed) > MAX_FOLLOWED_USERS:
            warn(f"Only the first {MAX_FOLLOWED_USERS} users were followed. Narrow path.")
            return None
        self.followed.add(key)
        if lead is None:
            return use.path
        name = lead.declaration.name if isinstance(lead, Declared) else lead.symbol.name
        return Target(self.resolver, name, [lead])
