"""The subjects of a tree's commits: its authors' own words for what each file does."""

import time
from collections import defaultdict
from pathlib import Path

from mcp_personal.code_search.index.roles import file_role
from mcp_personal.code_search.index.vocabulary import terms_of
from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.history.git import GIT_DIFF_OPTIONS, git_bytes, git_text
from mcp_personal.history.patches import unquote_git_path

MAX_PAST_COMMITS = 2_000
MAX_FILES_OF_TELLING_COMMIT = 20  # A commit to more files says little about any of them.
PAST_COMMITS_FRESH_SECONDS = 60
COMMIT_HALF_LIFE = 300  # In later commits. Code moves on, and old subjects come to mislead.


class PastCommits:
    """Commits are numbered from the newest. A tree with no git, or no history, has none."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.head = ""
        self.checked_at: float | None = None
        self.clear()

    def clear(self) -> None:
        self.paths: list[list[str]] = []
        self.shares: list[float] = []  # An old commit, or one to many files, counts less.
        self.commits_by_term: dict[str, list[int]] = defaultdict(list)

    def refresh(self) -> None:
        now = time.monotonic()
        if self.checked_at and now < self.checked_at + PAST_COMMITS_FRESH_SECONDS:
            return
        try:
            head = git_text(self.root, "rev-parse", "--verify", "--quiet", "HEAD")
            if head != self.head:
                self.load(head)
        except ToolError:
            CALL.get().check()
        self.checked_at = now

    def load(self, head: str) -> None:
        # Given a folder as pathspec, git might walk a million commits to find enough of them.
        log = git_bytes(
            self.root,
            *("log", "--no-show-signature", "--encoding=UTF-8", *GIT_DIFF_OPTIONS, "--relative"),
            *("--no-merges", "--no-renames", "--name-only", "--format=%x00%s"),
            *(f"--max-count={MAX_PAST_COMMITS}", head, "--"),
        )
        self.clear()
        for record in log.split(b"\0")[1:]:
            subject, *names = record.split(b"\n")
            paths = [unquote_git_path(name) for name in names if name]
            if 0 < len(paths) <= MAX_FILES_OF_TELLING_COMMIT:
                self.add(subject.decode(errors="replace"), paths)
        self.head = head

    def add(self, subject: str, paths: list[str]) -> None:
        number = len(self.paths)
        source_files = sum(file_role(path) == "source" for path in paths)
        self.paths.append(paths)
        self.shares.append(0.5 ** (number / COMMIT_HALF_LIFE) / max(1, source_files) ** 0.5)
        for term in terms_of(subject):
            self.commits_by_term[term].append(number)
