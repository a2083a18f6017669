"""Summarise a usage log: the file given, or else the one that MCP_USAGE_LOG names."""

import json
import os
import statistics
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

QUERY_KEYS = ("query", "fuzzy_filter", "filter", "keyword", "pattern")
ENTRY_KEYS = {"tool", "arguments", "duration_ms", "error", "truncated"}


def entries(log: Path) -> Iterator[dict[str, Any]]:
    with log.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            try:
                entry = json.loads(line)
            except ValueError:
                entry = None
            if isinstance(entry, dict) and entry.keys() >= ENTRY_KEYS:
                yield entry
            elif line.strip():
                print(f"Skipped line {number}: it is no log entry.", file=sys.stderr)


def summary(log: Path) -> Iterator[str]:
    by_tool = defaultdict(list)
    queries: Counter[tuple[str, str]] = Counter()
    for entry in entries(log):
        by_tool[entry["tool"]].append(entry)
        if query := next(filter(None, map(entry["arguments"].get, QUERY_KEYS)), None):
            queries[entry["tool"], query] += 1
    yield "tool                      calls  median ms  slowest ms  errors  truncated"
    for tool, calls in sorted(by_tool.items(), key=lambda item: (-len(item[1]), item[0])):
        times = [call["duration_ms"] for call in calls]
        errors = statistics.mean(bool(call["error"]) for call in calls)
        truncated = statistics.mean(call["truncated"] for call in calls)
        speed = f"{statistics.median(times):11.0f}{max(times):12.0f}"
        yield f"{tool:24}{len(calls):7}{speed}{errors:8.0%}{truncated:11.0%}"
    yield "\nCommonest queries"
    for (tool, query), count in queries.most_common(10):
        yield f"{count:7}  {tool}  {json.dumps(query, ensure_ascii=False)}"


def main(log: str = os.environ.get("MCP_USAGE_LOG", "")) -> None:
    if not (path := Path(log).expanduser()).is_file():
        sys.exit(
            "There is no usage log. Set MCP_USAGE_LOG=FILE for the servers, use them, "
            "then run: make usage MCP_USAGE_LOG=FILE"
        )
    print("\n".join(summary(path)))


if __name__ == "__main__":
    main(*sys.argv[1:])
