"""C: linkage, macros, and the fields of structs."""

import pytest

from helpers import call_function
from references.marked import assert_marked, write_project

pytestmark = pytest.mark.simple

PROJECT = """
--- include/file.h
#define LIMIT 8
#define OPEN_DEFAULT() file_open("file_open")  /* => @a */
typedef struct file { union { int size; }; struct file *next; } file_t;
struct socket { int size; };
struct file *file_open(const char *name);  /* => @a:other */
--- disk/file.c
#include <file.h>  /* => @e:import */
static int helper(void) { return LIMIT; }  /* => @d:other */
struct file *file_open(const char *name)
{
	static file_t one = { .size = 1 };  /* => @c:write => @f:other */
	one.next->size = helper();  /* => @b => @c:write */
	return &one;
}
--- main.c
#include "include/file.h"  /* => @e:import */
#if LIMIT > 4  /* => @d:other */
static int helper(void) { return 0; }
#endif

int main(struct socket *socket)
{
	helper();
	for_each(socket) {
		socket->size++;
	}
	unknown()->size;  /* ~> @c:other */
	return file_open("a")->size;  /* => @a => @c:other */
}

int shadow(int (*file_open)(void)) { return file_open(); }
--- wrapper.cpp
void wrap() { file_open("a"); }  // => @a
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return write_project(tmp_path_factory.mktemp("project"), PROJECT)


@pytest.mark.parametrize(
    ("label", "name", "kind"),
    [
        ("a", "disk/file.c:3", ""),
        ("b", "disk/file.c:2", ""),
        ("c", "file.size", ""),
        ("d", "LIMIT", ""),
        ("e", "include/file.h", ""),
        ("f", "file_t", ""),
    ],
)
def test_the_marked_lines_are_the_uses(project, label, name, kind):
    assert_marked(call_function, project, label, name, kind=kind)
