"""Real git repositories for the tests."""

import os
import subprocess

from helpers import write_tree

PLAIN_GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Author",
    "GIT_AUTHOR_EMAIL": "author@example.com",
    "GIT_COMMITTER_NAME": "Author",
    "GIT_COMMITTER_EMAIL": "author@example.com",
}
CART = """\
class Cart:
    def add(self, item):
        self.items.append(item)

    def total(self):
        return sum(self.items)


def checkout(cart):
    return cart.total()
"""


def git(folder, *args, date="2024-06-01T12:00:00", **options):
    env = os.environ | PLAIN_GIT | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    return subprocess.check_output(["git", *args], cwd=folder, env=env, text=True, **options)


def commit(folder, message, files=None, date="2024-06-01T12:00:00"):
    if not (folder / ".git").exists():
        folder.mkdir(parents=True, exist_ok=True)
        git(folder, "init", "-q", "--initial-branch=main")
    write_tree(folder, files or {})
    git(folder, "add", "--all")
    git(folder, "commit", "-q", "--allow-empty", "-m", message, date=date)


def write_shop(root):
    """Six commits. The cart is renamed in the fourth, and the tag v1 is on the third."""
    commit(
        root, "Add a cart", {"src/basket.py": CART, "README.md": "Shop\n"}, "2020-01-10T12:00:00"
    )
    cart = CART.replace("sum(self.items)", "round(sum(self.items), 2)")
    message = "Round the total\n\nFloats drifted by a cent."
    commit(root, message, {"src/basket.py": cart}, "2021-01-10T12:00:00")
    commit(root, "Describe the shop", {"README.md": "A shop\n"}, "2022-01-10T12:00:00")
    git(root, "tag", "v1")
    git(root, "mv", "src/basket.py", "src/cart.py")
    commit(root, "Rename the basket", date="2023-01-10T12:00:00")
    cart = cart.replace("append(item)", "insert(0, item)")
    commit(root, "Put new items first", {"src/cart.py": cart}, "2024-01-10T12:00:00")
    commit(root, "Add tax", {"src/tax.py": "RATE = 0.2\n"})
    return root


def subjects(result):
    return [found["subject"] for found in result["commits"]]


def by_name(result, root):
    return {os.path.relpath(file["file"], root): file for file in result["files"]}
