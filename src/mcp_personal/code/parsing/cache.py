"""The symbols that were parsed most recently."""

import threading
from collections import OrderedDict
from collections.abc import Callable

from mcp_personal.code.symbols import Symbol

MAX_CACHED_SYMBOLS = 50_000


class SymbolCache:
    """Callers key it by a digest of the text that was parsed, so that no entry can be stale."""

    def __init__(self, size: int) -> None:
        self.room = size
        self.entries: OrderedDict[object, list[Symbol]] = OrderedDict()
        self.lock = threading.Lock()

    def get(self, key: object, parse: Callable[[], list[Symbol]]) -> list[Symbol]:
        with self.lock:
            if key in self.entries:
                self.entries.move_to_end(key)
                return self.entries[key]
        symbols = parse()
        with self.lock:
            if key not in self.entries:
                self.entries[key] = symbols
                self.room -= len(symbols) + 1
            while self.room < 0:
                _, dropped = self.entries.popitem(last=False)
                self.room += len(dropped) + 1
        return symbols


SYMBOL_CACHE = SymbolCache(MAX_CACHED_SYMBOLS)
