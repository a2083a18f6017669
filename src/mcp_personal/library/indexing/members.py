"""The documents inside archives, mailboxes and mails. Each is indexed as a file of its own."""

import json
from dataclasses import dataclass, field

from mcp_personal.containers.input_files import InputFile
from mcp_personal.containers.walking import is_single_mail, walk_members
from mcp_personal.core.calls import CALL, warn
from mcp_personal.documents.formats import READER_VERSION
from mcp_personal.library.indexing.batches import file_batches, map_on_threads, run_batch
from mcp_personal.library.indexing.walk import LibraryWalk
from mcp_personal.library.store.rows import FileVersion
from mcp_personal.library.store.schema import Index
from mcp_personal.system.processes import cores
from mcp_personal.system.workers_child import JobError

ListedMember = tuple[str, int, str]  # Its path in the container, its size, and why it is unread.


def list_container(file: InputFile) -> list[ListedMember]:
    """A job. Logos in mails are left out, and a mail that is damaged says so when it is read."""
    listing = []
    for found in walk_members(file):
        if found.problem and is_single_mail(found.file):
            warn(found.problem)
        elif not found.is_inline:
            listing.append((found.file.member, found.size, found.problem))
    return listing


@dataclass
class ContainerListings:
    """Adds members to a walk. The index keeps each listing, so a container is opened only once."""

    db: Index
    walk: LibraryWalk
    problems: dict[FileVersion, JobError] = field(default_factory=dict)

    def add_members(self, force: bool) -> None:
        rows = self.db.execute("SELECT path, stamp, members, reader_version FROM containers")
        stored, outdated = {}, []
        for path, stamp, members, version in rows.fetchall():
            container = FileVersion(path, stamp)
            if container in self.walk.containers and version >= READER_VERSION and not force:
                stored[container] = members
            elif container not in self.walk.placeholders:
                outdated.append(container)
        with self.db:
            self.db.executemany("DELETE FROM containers WHERE (path, stamp) = (?, ?)", outdated)
        for container, members in stored.items():
            self.add_listing(container, json.loads(members))
        batches = list(file_batches(sorted(self.walk.containers - stored.keys())))
        for start in range(0, len(batches), 4 * cores()):  # Each round is committed.
            self.list_anew(batches[start : start + 4 * cores()])

    def list_anew(self, batches: list[list[FileVersion]]) -> None:
        def list_batch(batch: list[FileVersion]) -> list[list[ListedMember] | JobError]:
            return run_batch(list_container, [(file.as_input(),) for file in batch])

        CALL.get().progress(0, 100, "Looking inside archives and mails")
        listed = map_on_threads(list_batch, batches, cores())
        with self.db:
            for batch, listings in zip(batches, listed, strict=True):
                for container, listing in zip(batch, listings, strict=True):
                    if isinstance(listing, JobError):
                        self.add_failure(container, listing)
                        continue
                    self.add_listing(container, listing)
                    row = (*container, READER_VERSION, json.dumps(listing))
                    self.db.execute("REPLACE INTO containers VALUES (?, ?, ?, ?)", row)

    def add_failure(self, container: FileVersion, error: JobError) -> None:
        self.walk.passed_over.add(container.path)  # Its members that were indexed stay.
        self.walk.files.add(container)
        self.problems[container] = error

    def add_listing(self, container: FileVersion, listing: list[ListedMember]) -> None:
        for name, size, problem in listing:
            file = container.member(name, size) if name else container
            if problem:
                self.walk.files.add(file)
                self.problems.setdefault(file, JobError(problem, "refused"))
            elif self.walk.choose(file.path):
                self.walk.files.add(file)
