"""Go: packages, receivers, embedding and interfaces."""

import pytest

from helpers import call_function
from references.marked import assert_marked, write_project

pytestmark = pytest.mark.simple

PROJECT = """
--- go.mod
module example.com/shop
--- store/file.go
package store

type Closer interface{ Close() error }
type File struct{ Name string }  // => @c:subclass
type Socket struct{ Name string }
type Logged struct{ *File }

func Open(name string) (*File, error) {
	return &File{Name: name}, nil  // => @d:write
}
--- store/close.go
package store

func (f *File) Close() error { return nil }
func (s Socket) Close(how int) {}

func reopen(files map[string][]*File, logged Logged, value any) {
	for _, file := range files["a"] {
		file.Close()  // => @a
	}
	logged.Close()  // => @a
	Open(logged.Name)  // => @b => @d:other
	switch v := value.(type) {
	case *File:
		v.Close()  // => @a
	case Socket:
		v.Close(1)
	}
	_ = []Socket{{Name: "a"}}
}
--- main.go
package main

import (
	"os"

	disk "example.com/shop/store"  // => @e:import
	"example.com/unknown/lib"
)

func main() {
	file, _ := disk.Open("a")  // => @b
	defer file.Close()  // => @a
	if file, err := os.Open("a"); err == nil {
		file.Close()
	}
	var closer disk.Closer = file
	closer.Close()  // ~> @a
	lib.Must(file).Close()  // ~> @a
}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return write_project(tmp_path_factory.mktemp("project"), PROJECT)


@pytest.mark.parametrize(
    ("label", "name", "kind"),
    [
        ("a", "File.Close", ""),
        ("b", "store.Open", ""),
        ("c", "Closer", "subclass"),
        ("d", "File.Name", ""),
        ("e", "store/file.go", ""),
    ],
)
def test_the_marked_lines_are_the_uses(project, label, name, kind):
    assert_marked(call_function, project, label, name, kind=kind)
