"""The opt-in log of calls, and its summary."""

import json

import pytest

import mcp_sqlite_server
from scripts import usage

from helpers import call_cli, call_function


def entries(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


@pytest.mark.mcp
def test_every_call_is_one_line(workspace, tmp_path):
    log, calls = tmp_path / "usage.jsonl", workspace.calls(mcp_sqlite_server)
    with workspace.serve(mcp_sqlite_server, env={"MCP_USAGE_LOG": log}) as call:
        for tool, arguments, _ in calls:
            call(tool, **arguments)
    logged = [(e["tool"], e["arguments"], e["error"], e["truncated"]) for e in entries(log)]
    assert logged == [(tool, arguments, None, False) for tool, arguments, _ in calls]


@pytest.mark.simple
def test_a_password_is_never_logged(tmp_path, monkeypatch):
    log = tmp_path / "usage.jsonl"
    monkeypatch.setenv("MCP_USAGE_LOG", str(log))
    for password in ({"password": "sesame"}, {"pasword": "sesame"}, {"password": ["sesame"]}):
        assert "error" in call_function("get_pdf_page_count", file="a.pdf", **password)
    assert len(entries(log)) == 3 and "sesame" not in log.read_text()
    assert "does not exist" in entries(log)[0]["error"]


@pytest.mark.cli
def test_a_log_that_cannot_be_written_is_a_warning(tmp_path, monkeypatch):
    monkeypatch.setenv("MCP_USAGE_LOG", str(tmp_path))
    result = call_cli("fuzzy_filter", items=["a"], query="a")
    assert result["matches"] == ["a"] and "MCP_USAGE_LOG" in result["warnings"][0]


@pytest.mark.cli
def test_the_summary_gives_rates_and_the_commonest_queries(tmp_path, monkeypatch, capsys):
    log = tmp_path / "usage.jsonl"
    monkeypatch.setenv("MCP_USAGE_LOG", str(log))
    for query, limit in [("b", 1), ("a", 1), ("a", 2), ("a" * 1001, 1)]:
        result = call_function("fuzzy_filter", items=["a", "ab"], query=query, limit=limit)
        assert ("error" in result) == (len(query) > 1_000)
    timed = [e | {"duration_ms": ms} for e, ms in zip(entries(log), [1, 10, 20, 90], strict=True)]
    log.write_text("\r\n".join([*map(json.dumps, timed), '{"cut off']), "utf-8-sig")
    usage.main(str(log))
    out, err = capsys.readouterr()
    rows = [line.split() for line in out.splitlines()]
    assert rows[1] == ["fuzzy_filter", "4", "15", "90", "25%", "25%"]
    assert rows[4] == ["2", "fuzzy_filter", '"a"'] and "line 5" in err
    with pytest.raises(SystemExit, match="MCP_USAGE_LOG=FILE"):
        usage.main(str(tmp_path / "none"))
