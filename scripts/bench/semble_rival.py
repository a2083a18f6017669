"""Puts questions to semble, in an environment that has it: `python semble_rival.py FOLDER`.

It reads a JSON list of questions, and prints the files found for each and the seconds taken.
Where its embedding model cannot be downloaded, only its keyword ranking is used.
"""

import json
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any


class NoModel:
    """Gives every text the same vector."""

    dim = 1

    def encode(self, texts: list[str], **options: object) -> Any:
        return import_module("numpy").ones((len(texts), 1), "float32")


def main(folder: str) -> None:
    indexing = import_module("semble.index.index")
    try:
        model, _ = indexing.load_model()
        alpha = None
    except Exception:  # The hub's client has many errors, with no common base.
        model = NoModel()
        alpha = 0.0
    started = time.perf_counter()
    index = indexing._build(Path(folder), model, "", (indexing.ContentType.CODE,), False)
    files, seconds = [], []
    for question in json.load(sys.stdin):
        files.append([result.chunk.file_path for result in index.search(question, alpha=alpha)])
        seconds.append(time.perf_counter() - started)
        started = time.perf_counter()
    json.dump({"files": files, "seconds": seconds, "has_model": alpha is None}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
