"""Commits and changes, drawn for a terminal."""

from textwrap import indent

from mcp_personal.core.text import Result


def commit_lines(commit: Result) -> list[str]:
    title = f"{commit['commit']} {commit['date']} {commit['author']}: {commit['subject']}"
    return [title, *(indent(commit[key], "    ") for key in ("body", "diff") if key in commit)]


def show_commits(result: Result) -> str:
    lines = [line for commit in result["commits"] for line in commit_lines(commit)]
    return "\n".join(lines) or "No commits."


def show_changed_files(result: Result) -> str:
    lines = commit_lines(result) if "commit" in result else []
    for file in result["files"]:
        counts = f"+{file['added']} -{file['removed']}"
        symbols = ", ".join(file.get("symbols", []))
        lines.append(f"{file['status']} {file['file']} {counts} {symbols}".rstrip())
        if file.get("diff"):
            lines.append(file["diff"])
    return "\n".join(lines) or "No changes."
