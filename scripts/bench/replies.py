"""The length of text replies beside JSON's, over a varied set of calls, and of the tool lists."""

import tempfile
from collections.abc import Iterator
from statistics import median

from mcp_personal.core.text import Result, encode
from scripts.bench.harness import Row, Served, corpus, linux_tree, r_manuals, served
from scripts.servers import SERVERS

Calls = list[tuple[str, Result]]
MAX_TOOL_LIST_CHARS = {"all": 38_000, "short": 22_000}


def name_calls() -> Calls:
    tree = linux_tree()
    return [
        ("search_files", {"pattern": "*bpf*.h", "path": str(tree)}),
        ("search_files", {"pattern": "*.c", "path": str(tree / "mm"), "detail_level": "standard"}),
        ("filter_files", {"filter": "tcp bbr", "path": str(tree)}),
        ("tree", {"path": str(tree / "kernel"), "depth": 1}),
    ]


def text_calls() -> Calls:
    tree, manuals = linux_tree(), r_manuals()
    everywhere, source = {"path": str(tree)}, str(tree / "kernel/kthread.c")
    return [
        ("fuzzy_search_files", {"fuzzy_filter": "schedcore", **everywhere}),
        ("fuzzy_search_content", {"fuzzy_filter": "TODO implement", **everywhere}),
        ("search_content", {"query": r"kthread_run\(", **everywhere}),
        ("search_content", {"query": "kthread_stop", "detail_level": "minimal", **everywhere}),
        ("search_keyword", {"keyword": "spin_lock", "file_path": source}),
        ("find_definition", {"name": "kmalloc_array", **everywhere}),
        ("list_symbols", {"file": source}),
        ("read_file", {"file": source, "symbol": "kthread_stop"}),
        ("fuzzy_search_documents", {"fuzzy_filter": "linear model", "path": str(manuals)}),
        ("get_pdf_outline", {"file": str(manuals / "R-intro.pdf"), "max_depth": 2}),
        ("extract_pdf_pages", {"file": str(manuals / "R-intro.pdf"), "pages": "12"}),
    ]


SQL_CALLS: Calls = [
    ("describe_table", {"table_name": "ellipsoid"}),
    ("query", {"query": "SELECT * FROM ellipsoid LIMIT 50"}),
    ("query", {"query": "SELECT type, count(*) AS n FROM crs_view GROUP BY 1"}),
    ("find_value", {"value": "Greenwich"}),
]
LIBRARY_CALLS: Calls = [
    ("search", {"query": "how do I read an Excel file"}),
    ("list_documents", {}),
]


def reply_chars(server: Served, tool: str, arguments: Result) -> int:
    reply = server.portal.call(server.client.call_tool, tool, arguments)
    if reply.is_error:
        raise RuntimeError(f"{tool} failed: {reply.content}")
    return sum(len(part.text) for part in reply.content if part.type == "text")


def size_row(name: str, text: int, json: int, target: float | None = None) -> Row:
    sizes = f"{text:,}", f"{json:,}", f"{text / json:.2f}x"
    return Row(name, *sizes, f"{target}x" if target else "", not target or text <= target * json)


def tool_list_chars(script: str, choice: str) -> int:
    with served(script, f"--tools={choice}") as server:
        tools = server.portal.call(server.client.list_tools).tools
    return len(encode([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]))


def rows() -> Iterator[Row]:
    database = next(corpus("proj-data").rglob("proj.db"))
    sizes = []
    with tempfile.TemporaryDirectory() as index:
        for script, flags, calls in [
            ("mcp_fd_server.py", [], name_calls()),
            ("mcp_fuzzy_search.py", [], text_calls()),
            ("mcp_sqlite_server.py", [f"--db-path={database}"], SQL_CALLS),
            ("mcp_pdf_library.py", [f"--library={r_manuals()}", f"--index={index}"], LIBRARY_CALLS),
        ]:
            with served(script, *flags, "--replies=text") as text, served(script, *flags) as json:
                if calls is LIBRARY_CALLS:
                    json("index_documents")
                for tool, arguments in calls:
                    sizes.append([reply_chars(server, tool, arguments) for server in (text, json)])
                    yield size_row(f"characters of {tool}, text against JSON", *sizes[-1])
    text_total, json_total = map(sum, zip(*sizes, strict=True))
    yield size_row(f"all {len(sizes)} calls", text_total, json_total, 0.5)
    yield Row("the median call", "", ratio=f"{median(text / json for text, json in sizes):.2f}x")
    for choice, target in MAX_TOOL_LIST_CHARS.items():
        chars = sum(tool_list_chars(entry.script, choice) for entry in SERVERS)
        name = f"characters of the four tool lists, `--tools {choice}`"
        yield Row(name, f"{chars:,}", target=f"{target:,}", met=chars < target)
