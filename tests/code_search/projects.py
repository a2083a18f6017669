"""A small project in several languages, and a short form of `find_code`'s matches."""

import os

SESSIONS = '''\
import time

MAX_AGE = 3600


class Session:
    def __init__(self, token):
        self.token = token

    def verify(self):
        """Refuse a token that is too old."""
        if self.token.expires < time.time():
            raise TokenExpired(self.token)

    def renew(self):
        self.token.expires += MAX_AGE
'''
CLIENT = """\
export function followRedirect(request: Request, location: URL) {
  if (location.origin !== request.origin) {
    request.headers.delete('Authorization')
  }
  return send(request, location)
}

export function writeSSE(stream: Stream, text: string) {
  stream.write(`data: ${text}`)
}

export function loadConf(dir: string) {
  return read(`${dir}/app.ini`)
}
"""
PROJECT = {
    "src/sessions.py": SESSIONS,
    "src/client.ts": CLIENT,
    "src/wait.go": "package wait\n\nfunc backoff(timeout int) int {\n\treturn timeout * 2\n}\n",
    "src/prices.lua": "local rate = 0.2\n\n-- Adds the sales tax.\nfunction gross(net)\nend\n",
    "src/größen.py": "def größe_berechnen():\n    pass\n".encode("cp1252"),
    "src/orders.py": "def f():\n    # 计算订单的总价\n    pass\n",
    "tests/test_sessions.py": SESSIONS,
    "examples/sessions.py": SESSIONS,
    "src/sessions_pb2.py": SESSIONS,
    "yarn.lock": "token expired refuse\n",
    "README.md": "# Shop\n\nA shop.\n\n## Installing\n\nRun the wizard with admin rights.\n",
    "logo.png": b"\x89PNG\0token expired",
}


def places(result, root):
    return [(os.path.relpath(match["file"], root), match["name"]) for match in result["matches"]]
