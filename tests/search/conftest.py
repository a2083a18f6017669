from pathlib import Path

import pytest

from helpers import call_function, ways, write_tree

PROJECT = {
    ".git/config": "needle in git\n",
    ".gitignore": "ignored/\n*.log\n!.gitignore\n",
    ".env": "needle hidden\n",
    "README": "TODO in the readme\n",
    "app.js": "function main() {\n  // TODO error here\n}\n",
    "app.config.js": "export default {}\n",
    "backup/old.tmp": "old\n",
    "backups/new.txt": "new\n",
    "build/out.c": "needle built\n",
    "debug.log": "needle logged\n",
    "docs/guide.py": "# TODO in the docs\n",
    "domain.pyc.txt": "domain\n",
    "ignored/secret.py": "needle ignored\n",
    "image.bin": b"\x00\x01needle\n",
    "node_modules/pkg/index.js": "needle module\n",
    "package.json": "{}\n",
    "src/config.py": "class Config:\n    classy = 1\n",
    "src/main.go": "func main() {}\n",
    "src/main.py": "async def run():\n    # TODO update the error\n    def_async = 1\n",
    "src/main_config.py": "needle source\n",
    "src/ui/view.js": "let view\n",
    "tests/test.py": "def check():\n    update()\n",
    "tests/test_main.py": "def test_main():\n    pass\n",
}


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    return write_tree(tmp_path_factory.mktemp("above") / "project", PROJECT)


@pytest.fixture(params=ways("simple"))
def names():
    """Calls a tool's function, and gives its matches as relative paths, or as `path:line`.

    These tests are tables of cases, whose results do not depend on how the call arrives.
    """

    def find(tool, path, **arguments):
        result = call_function(tool, path=path, **arguments)
        assert "error" not in result, result
        places = [
            m if isinstance(m, str) else ":".join(str(m[k]) for k in ("file", "line") if k in m)
            for m in result["matches"]
        ]
        return [Path(place).relative_to(path).as_posix() for place in places]

    return find
