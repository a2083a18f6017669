"""Running real clients and installers."""

import os
import subprocess

from helpers import ROOT, connect

CLIENTS = ROOT / ".tools/clients/node_modules/.bin"
# Read before the tests move XDG_CACHE_HOME, so that `make setup` has warmed it.
REAL_ENVIRONMENT = dict(os.environ)


def run(*argv, env=REAL_ENVIRONMENT, cwd=None):
    done = subprocess.run(argv, env=env, cwd=cwd, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def assert_serves(module, workspace, argv, env, cwd):
    with connect([*argv, *workspace.flags(module)], env, cwd) as call:
        for tool, arguments, expected in workspace.calls(module):
            assert expected in call.reply(tool, **arguments).content[0].text, tool
