"""Copy the shared blocks of one server into the other servers that carry them."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"^# >>> shared: (\w+)\n.*?^# <<< shared: \1\n", re.DOTALL | re.MULTILINE)


def blocks_of(script: Path) -> dict[str, str]:
    return {match[1]: match[0] for match in BLOCK.finditer(script.read_text("utf-8"))}


def main(source: str, *targets: str) -> None:
    blocks = blocks_of(Path(source))
    for script in map(Path, targets) if targets else ROOT.glob("mcp_*.py"):
        text = script.read_text("utf-8")
        script.write_text(BLOCK.sub(lambda match: blocks.get(match[1], match[0]), text), "utf-8")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit("usage: sync_blocks.py EDITED_SERVER [OTHER_SERVER ...]")
    main(*sys.argv[1:])
