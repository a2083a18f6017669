"""Prints functions and methods drawn from a folder, with the lines that jedi says use them.

`undecided` has the lines, by name, on which jedi finds no definition.
"""

import ast
import json
import random
import sys
from collections import defaultdict
from importlib import import_module
from pathlib import Path

NAMES = 200  # Jedi is too slow to ask about every name.

Place = tuple[str, int]


def function_lines(files: list[Path]) -> dict[str, dict[Place, Place]]:
    """By name, the line of each `def` and of its symbol. A setter's symbol is its getter."""
    places: dict[str, dict[Place, Place]] = defaultdict(dict)
    for file in files:
        for block in ast.walk(ast.parse(file.read_bytes())):
            first: dict[str, Place] = {}
            for node in ast.iter_child_nodes(block):
                if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                    place = (str(file), node.lineno)
                    places[node.name][place] = first.setdefault(node.name, place)
    return places


def main(root: Path) -> None:
    jedi, parso = import_module("jedi"), import_module("parso")  # Only the judge's Python has them.
    files = sorted(root.rglob("*.py"))
    functions = function_lines(files)
    names = sorted(name for name in functions if not name.startswith(("__", "test")))
    drawn = sorted(random.Random(0).sample(names, min(NAMES, len(names))))
    project = jedi.Project(root)
    uses: dict[tuple[str, int, str], list[Place]] = defaultdict(list)
    undecided = defaultdict(list)
    for file in files:
        script = jedi.Script(path=file, project=project)
        leaves = parso.parse(file.read_bytes()).get_used_names()
        for leaf in (leaf for name in drawn for leaf in leaves.get(name, [])):
            if leaf.parent.type in ("funcdef", "tfpdef") and leaf.is_definition():
                continue  # The name of a function, or of an annotated parameter.
            place = (str(file), leaf.line)
            found = script.goto(*leaf.start_pos, follow_imports=True)
            if not found:
                undecided[leaf.value].append(place)
            for each in found:
                function = functions[leaf.value].get((str(each.module_path), each.line))
                if function and each.type != "param":
                    uses[*function, leaf.value].append(place)
    symbols = [
        {"file": file, "line": line, "name": name, "uses": lines}
        for (file, line, name), lines in uses.items()
    ]
    json.dump({"files": [*map(str, files)], "symbols": symbols, "undecided": undecided}, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
