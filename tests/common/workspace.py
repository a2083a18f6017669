"""A small folder on which every tool of every server has something to find."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import pytest

import mcp_pdf_library
import mcp_sqlite_server

from documents.samples import write_manual
from helpers import MODULES, run_cli, serve, write_tree
from history.repositories import commit

each_server = pytest.mark.parametrize("module", MODULES, ids=lambda module: module.server.name)
TOOLS = {name: tool for module in MODULES for name, tool in module.server.tools.items()}
SOURCE = "def main():\n    return 'needle'\n\n\nneedle = main()\n"
RUN_ONLY_ONCE = ("create_table", "export")  # A second call finds the name taken.
REWRITE = "UPDATE items SET name = name RETURNING *"  # Harmless where a test turns dry_run off.


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def create(cls, root):
        write_tree(root, {"src/main.py": SOURCE, "README.md": "Hi\n"})
        commit(root / "src", "Add the needle")
        write_manual(root / "manual.pdf")
        with closing(sqlite3.connect(root / "shop.db")) as db:
            db.executescript("CREATE TABLE items (name); INSERT INTO items VALUES ('needle')")
        return cls(root)

    def flags(self, module):
        """A server's flags. The library is indexed when it is first asked for."""
        library = ["--library", str(self.root), "--index", str(self.root / ".index")]
        if module is mcp_pdf_library and not (self.root / ".index").exists():
            run_cli(module, *library, "index", check=True)
        return {
            mcp_sqlite_server: ["--db-path", str(self.root / "shop.db"), "--allow-writes"],
            mcp_pdf_library: library,
        }.get(module, [])

    def serve(self, module, *flags, **options):
        return serve(module, *self.flags(module), *flags, cwd=self.root, **options)

    def local_arguments(self, tool):
        """What a tool needs on the command line, beside what `calls` gives."""
        return {"output": str(self.root / "page.png")} if tool == "render_page" else {}

    def calls(self, module):
        """For each tool of a server: its name, good arguments, and a text that its reply holds."""
        folder, pdf = {"path": str(self.root / "src")}, str(self.root / "manual.pdf")
        document = sha256(Path(pdf).read_bytes()).hexdigest()[:16]
        source = str(self.root / "src/main.py")
        columns = [{"name": "id", "type": "INTEGER"}]
        known = {
            "search_files": ({"pattern": "*.py", **folder}, "main.py"),
            "filter_files": ({"filter": "mainpy", **folder}, "main.py"),
            "tree": (folder, "main.py"),
            "fuzzy_filter": ({"items": ["hay", "needle"], "query": "ndl"}, "needle"),
            "fuzzy_search_files": ({"fuzzy_filter": "mainpy", **folder}, "main.py"),
            "fuzzy_search_content": ({"fuzzy_filter": "ndle", **folder}, "needle"),
            "search_content": ({"query": "ne+dle", **folder}, "needle"),
            "search_keyword": ({"keyword": "hi", "file_path": f"{self.root}/README.md"}, "Hi"),
            "fuzzy_search_documents": ({"fuzzy_filter": "approach", "path": pdf}, "scientific"),
            "extract_pdf_pages": ({"file": pdf, "pages": "ii", "format": "plain"}, "scientific"),
            "get_pdf_page_labels": ({"file": pdf}, "T-2"),
            "get_pdf_page_count": ({"file": pdf}, "10"),
            "get_pdf_outline": ({"file": pdf}, "Preface"),
            "read_file": ({"file": source}, "needle"),
            "list_symbols": ({"file": source}, "main"),
            "find_definition": ({"name": "main", **folder}, "needle"),
            "find_code": ({"query": "where is the needle returned", **folder}, "needle"),
            "find_references": ({"name": "main", **folder}, "needle"),
            "history": (folder, "needle"),
            "show_changes": ({"revision": "HEAD", **folder}, "needle"),
            "read_document": ({"file": pdf, "part": "ii"}, "scientific"),
            "render_page": ({"file": pdf, "page": "ii", "dpi": 30}, "ii"),
            "describe_database": ({"db_path": str(self.root / "shop.db")}, "needle"),
            "find_value": ({"value": "Needle"}, "items"),
            "query": ({"query": "SELECT * FROM items WHERE ?", "params": [1]}, "needle"),
            "execute": ({"query": REWRITE, "dry_run": True}, "needle"),
            "export": ({"query": "SELECT * FROM items", "to": str(self.root / "a.csv")}, "a.csv"),
            "list_tables": ({"db_path": str(self.root / "shop.db")}, "items"),
            "describe_table": ({"table_name": "items"}, "CREATE TABLE items"),
            "create_table": ({"table_name": "orders", "columns": columns}, "INTEGER"),
            "index_documents": ({"force_reindex": True}, "manual.pdf"),
            "search": ({"query": "approaches"}, "scientific"),
            "get_snippet": ({"chunk_id": f"{document}:page:4"}, "scientific"),
            "list_documents": ({}, "manual.pdf"),
            "get_document_metadata": ({"document_id": document}, "manual.pdf"),
            "get_statistics": ({}, "ok"),
        }
        return [(tool, *known[tool]) for tool in module.server.tools]
