"""The repository that holds a path: its revisions, and its files as they were."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.history.git import git_bytes, git_text
from mcp_personal.system.paths import expand_path

UNSHALLOW_ADVICE = "`git fetch --unshallow` gets the older commits."


@dataclass(frozen=True)
class Repository:
    root: Path
    head: str  # Empty before the first commit.
    is_shallow: bool

    @classmethod
    def around(cls, path: Path) -> "Repository":
        """`path` need not exist any more."""
        folder = next(filter(Path.is_dir, [path, *path.parents]))
        questions = ("--is-shallow-repository", "--show-toplevel", "--verify", "--quiet", "HEAD")
        shallow, _, rest = git_text(folder, "rev-parse", *questions).partition("\n")
        top, _, head = rest.rpartition("\n")
        if not top:  # With no commit, there is no line for HEAD.
            top, head = head, ""
        root = Path(expand_path(top)).resolve()  # MSYS2's and Cygwin's git write drives their way.
        if not path.is_relative_to(root):
            raise ToolError(
                f"The repository at {folder} keeps its files elsewhere. Give that path."
            )
        return cls(root, head, shallow == "true")

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def pathspec(self, path: Path) -> list[str]:
        """The last arguments of a command that is about `path` alone."""
        return ["--"] if path == self.root else ["--", self.relative(path)]

    def require_commits(self) -> None:
        if not self.head:
            raise ToolError(f"{self.root} has no commits yet. show_changes lists its new files.")

    def find_commit(self, revision: str) -> str:
        """The hash of the commit that a caller's revision names, or else nothing.

        Only this hash goes on to other commands. So a revision is never a flag, and never a
        file or folder such as `HEAD:secrets`, which could lie outside the allowed folders.
        """
        if revision.startswith(("-", "^")) or not revision.isprintable():
            return ""
        verify = ("rev-parse", "--verify", "--quiet", "--end-of-options")
        try:
            found = git_text(self.root, *verify, f"{revision}^{{commit}}")
        except ToolError:  # It names a tree or a blob, or an upstream branch that is not set.
            CALL.get().check()
            return ""
        return found if found.isalnum() else ""  # A range gives several lines.

    def commit(self, revision: str) -> str:
        self.require_commits()
        if found := self.find_commit(revision):
            return found
        shallow = f" This is a shallow clone: {UNSHALLOW_ADVICE}" if self.is_shallow else ""
        raise ToolError(
            f"{brief(revision, 80)!r} is no commit in {self.root}. Give a hash from history, a "
            f"branch, a tag or HEAD~1.{shallow}"
        )

    def empty_tree(self) -> str:
        """What a first commit is compared with. Its hash depends on the repository's format."""
        return git_text(self.root, "hash-object", "-t", "tree", "--stdin")

    def blobs(self, hashes: Sequence[str]) -> dict[str, bytes]:
        """Files' contents by their hashes. Of an unknown hash, such as a submodule's, nothing."""
        feed = "".join(f"{name}\n" for name in hashes).encode()
        output = BytesIO(git_bytes(self.root, "cat-file", "--batch", feed=feed))
        contents = {}
        for name in hashes:
            size = output.readline().split()[-1]  # Or the word "missing".
            contents[name] = output.read(int(size) + 1)[:-1] if size.isdigit() else b""
        return contents

    def file_at(self, commit: str, path: Path) -> bytes | None:
        """A file's bytes as they were committed. None if there was no such file."""
        entry = git_text(self.root, "ls-tree", commit, "--", self.relative(path)).split()
        if path == self.root or entry[1:2] != ["blob"]:
            return None
        return git_bytes(self.root, "cat-file", "blob", entry[2])
