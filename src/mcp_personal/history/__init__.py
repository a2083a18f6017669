"""What git knows of a project, read without changing anything or running its programs.

`git_output` is the one place where git is run. A `Repository` resolves revisions and reads files
as they were. `parse_patch` turns git's diffs into `FileChange`s. `history_page` lists `Commit`s,
and `changes_page` shows what a commit, a range or the work tree changed.
"""
