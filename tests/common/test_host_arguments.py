"""Options are taken as plugin and bundle hosts write them."""

import pytest

import mcp_pdf_library
import mcp_sqlite_server

pytestmark = pytest.mark.cli


def parsed(module, line):
    tool, values = module.parse_argv(module.server, line.split(" "))
    return values | ({"command": tool.command} if tool else {})


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("--library /a /b --ocr=true", {"library": ["/a", "/b"], "ocr": True}),
        ("--library=/a,/b --ocr=false", {"library": ["/a", "/b"]}),
        ("--library /a,~/b,C:\\c", {"library": ["/a", "~/b", "C:\\c"]}),
        ("--library /Smith,J", {"library": ["/Smith,J"]}),
        ("--library= --index=", {}),
        ("--library  --ocr", {"ocr": True}),
        ("--library --ocr", {"ocr": True}),
        ("--ocr --library", {"ocr": True}),
        ("--library ${user_config.library} --ocr=${user_config.ocr}", {}),
        ("my.yaml --ocr", {"config": "my.yaml", "ocr": True}),
        ("--library /a /b stats", {"library": ["/a", "/b"], "command": "stats", "json": False}),
        ("my.yaml stats", {"config": "my.yaml", "command": "stats", "json": False}),
    ],
)
def test_options(line, values):
    assert parsed(mcp_pdf_library, line) == values


def test_a_folder_with_a_comma_in_its_path_stays_whole(tmp_path):
    (folder := tmp_path / "a," / "b").mkdir(parents=True)
    assert parsed(mcp_pdf_library, f"--library={folder}") == {"library": [str(folder)]}


def test_a_command_s_own_path_is_no_folder():
    values = parsed(mcp_sqlite_server, "list-tables --folder /a /a/b.db")
    assert (values["folder"], values["db_path"]) == (["/a"], "/a/b.db")


@pytest.mark.parametrize("line", ["--library /a serach", "--ocr=maybe"])
def test_a_slip_is_still_bad_usage(line, capsys):
    with pytest.raises(SystemExit, match="2"):
        parsed(mcp_pdf_library, line)
    assert line.split()[-1].rpartition("=")[2] in capsys.readouterr().err
