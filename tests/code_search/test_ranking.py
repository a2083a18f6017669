"""Which code `find_code` puts first."""

import pytest

from mcp_personal.code_search.index.roles import file_role

from code_search.projects import places
from helpers import call_function, write_tree
from history.repositories import commit


@pytest.mark.parametrize(
    ("query", "file", "name"),
    [
        ("where is the token rejected when it has expired?", "src/sessions.py", "verify"),
        (
            "Where is the Authorization header dropped on a redirect?",
            "src/client.ts",
            "followRedirect",
        ),
        ("Session.renew", "src/sessions.py", "renew"),
        ("MAX_AGE", "src/sessions.py", "MAX_AGE"),
        ("follow_redirect", "src/client.ts", "followRedirect"),
        ("server-sent events", "src/client.ts", "writeSSE"),  # Initials.
        ("what is written", "src/client.ts", "writeSSE"),  # An irregular verb.
        ("configuration folder", "src/client.ts", "loadConf"),  # Abbreviations.
        ("time out", "src/wait.go", "backoff"),  # One word in the code.
        ("redriect", "src/client.ts", "followRedirect"),  # A typo.
        ("where is sales tax added", "src/prices.lua", None),  # No parser.
        ("Größe", "src/größen.py", "größe_berechnen"),  # Not UTF-8.
        ("订单总价", "src/orders.py", "f"),  # No spaces.
        ("do I need admin rights to install it", "README.md", "Installing"),
        ("prices", "src/prices.lua", None),  # Only the path has it.
        ("test that an expired token is refused", "tests/test_sessions.py", "verify"),
        ("example of refusing an expired token", "examples/sessions.py", "verify"),
    ],
)
def test_the_right_code_is_first(call, project, query, file, name):
    assert places(call("find_code", query=query, path=project), project)[0] == (file, name)


def test_copies_in_tests_examples_and_generated_code_come_after_the_source(call, project):
    found = places(
        call("find_code", query="refuse an expired token", path=project, limit=0), project
    )
    files = list(dict.fromkeys(file for file, _ in found))
    assert files[0] == "src/sessions.py"
    assert files[-2:] == ["src/sessions_pb2.py", "yarn.lock"]
    assert {"tests/test_sessions.py", "examples/sessions.py"} < set(files)
    assert "logo.png" not in files


def first_file(root, query):
    return places(call_function("find_code", query=query, path=root), root)[0][0]


@pytest.mark.simple
def test_words_that_stand_together_win(tmp_path):
    apart = "def f():\n    log('pool', a, b, c, d, 'connection')\n"
    together = "def f():\n    log('connection pool', a, b, c, d)\n"
    write_tree(tmp_path, {"a.py": apart, "b.py": together})
    assert first_file(tmp_path, "connection pool") == "b.py"


@pytest.mark.simple
def test_a_bare_name_gives_its_definition(tmp_path):
    busy = "    def do_peek(self):\n" + "        reader.peek(self.peeked)\n" * 20
    write_tree(tmp_path, {"a.py": f"class Reader:\n{busy}    def peek(self): ...\n"})
    result = call_function("find_code", query="Reader.peek", path=tmp_path)
    assert places(result, tmp_path)[0] == ("a.py", "peek")


@pytest.mark.simple
def test_where_an_error_is_raised_comes_before_its_class(tmp_path):
    errors = 'class TooManyRedirects(Exception):\n    """Too many redirects."""\n'
    client = "def send(hops):\n    if hops > 20:\n        raise TooManyRedirects\n"
    write_tree(tmp_path, {"errors.py": errors, "client.py": client})
    assert first_file(tmp_path, "where are too many redirects refused") == "client.py"
    assert first_file(tmp_path, "TooManyRedirects") == "errors.py"


@pytest.mark.simple
def test_punctuation_counts(tmp_path):
    write_tree(tmp_path, {"a.py": "x = 'dry run'\n", "b.py": "x = '--dry-run'\n"})
    assert first_file(tmp_path, "--dry-run") == "b.py"


@pytest.mark.simple
def test_a_test_speaks_for_the_file_that_it_tests(tmp_path):
    code = "def total():\n    pass\n"
    test = "# The total is rounded to whole cents.\n"
    write_tree(tmp_path, {"a.py": code, "b.py": code, "tests/test_b.py": test})
    found = places(call_function("find_code", query="total in cents", path=tmp_path), tmp_path)
    assert found.index(("b.py", "total")) < found.index(("a.py", "total"))


@pytest.mark.simple
def test_a_commit_speaks_for_the_files_that_it_changed(tmp_path):
    code = "def total():\n    pass\n"
    commit(tmp_path, "Start", {"src/a.py": code})
    commit(tmp_path, "Count in cents", {"src/b.py": code})
    assert first_file(tmp_path, "total in cents") == "src/b.py"
    assert first_file(tmp_path / "src", "total in cents") == "b.py"


@pytest.mark.simple
def test_rust_s_tests_come_after_the_code_beside_them(tmp_path):
    body = "fn parse_size() { kilobytes(); }\n"
    write_tree(tmp_path, {"lib.rs": f"mod tests {{\n{body}}}\n{body}"})
    result = call_function("find_code", query="parse a size in kilobytes", path=tmp_path)
    assert result["matches"][0]["line"] == 4


@pytest.mark.simple
@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("src/tools/search.ts", "source"),
        ("src/main/java/com/example/App.java", "source"),
        ("MAIN.CBL", "source"),
        ("tools/release.py", "example"),
        ("crates/walk/examples/walk.rs", "example"),
        ("runtime-tests/node/index.ts", "test"),
        ("LICENSE", "prose"),
        ("package.json", "settings"),
        ("package-lock.json", "generated"),
    ],
)
def test_what_a_path_says_of_a_file(path, role):
    assert file_role(path) == role
