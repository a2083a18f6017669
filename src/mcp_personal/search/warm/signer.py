"""Has files signed by a child process, which shares neither the GIL nor memory with the server."""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from mcp_personal.core.calls import CALL
from mcp_personal.search.warm.kept_tree import UnindexableError
from mcp_personal.search.warm.segments import Segment
from mcp_personal.search.warm.signer_child import run_signer
from mcp_personal.system.own_code import own_code_command, own_code_environment
from mcp_personal.system.processes import child_process, kill

SIGNER_FILE_TIME = os.path.getmtime(__file__)


def segments_from_child(root: Path, paths: Sequence[str]) -> Iterator[Segment]:
    if os.path.getmtime(__file__) != SIGNER_FILE_TIME:  # It might hash in another way now.
        raise UnindexableError("The server's script has changed. Start the server again.")
    options: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    options["env"] = own_code_environment() | {"OPENBLAS_NUM_THREADS": "1"}
    if sys.platform == "win32":
        options["creationflags"] = subprocess.BELOW_NORMAL_PRIORITY_CLASS
    with (
        child_process(own_code_command(run_signer), **options) as child,
        CALL.get().on_stop(partial(kill, child)),
    ):
        assert child.stdin and child.stdout
        pickle.dump((root, paths), child.stdin)
        child.stdin.close()
        left = len(paths)
        while left:
            segment: Segment = pickle.load(child.stdout)
            left -= len(segment.paths)
            yield segment
