"""Print every benchmark beside its target, as Markdown. Arguments pick suites by name."""

import sys
from importlib import import_module

SUITES = (
    "search",
    "navigation",
    "code",
    "history",
    "find_code",
    "references",
    "warm",
    "misses",
    "documents",
    "pdf",
    "sqlite",
    "data",
    "library",
    "replies",
)


def main(suites: list[str]) -> None:
    if unknown := set(suites) - set(SUITES):
        sys.exit(f"No suite {', '.join(unknown)}. The suites are: {', '.join(SUITES)}.")
    missed = 0
    for suite in suites or SUITES:
        print(f"\n### {suite}\n\n| Case | Measured | Baseline | Ratio | Target | |\n{'|---' * 6}|")
        for row in import_module(f"scripts.bench.{suite}").rows():
            verdict = "" if not row.target else "met" if row.met else "MISSED"
            cells = [row.name, row.measured, row.baseline, row.ratio, row.target, verdict]
            print(f"| {' | '.join(cells)} |", flush=True)
            missed += not row.met
    print(f"\nTargets missed: {missed}")


if __name__ == "__main__":
    main(sys.argv[1:])
