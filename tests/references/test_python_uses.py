"""Python: scopes, imports, annotations and inheritance."""

import pytest

from helpers import call_function
from references.marked import assert_marked, write_project

pytestmark = pytest.mark.simple

PROJECT = """
--- src/shop/__init__.py
from .models import Model, load as fetch  # => @b:import => @i:import
--- src/shop/models.py
from typing import Generic, Optional, TypeVar

T = TypeVar("T")
LIMIT = 3

class Model:
    def __init__(self, name=""):
        self.name = name

    def save(self):
        "Call save to save."
        return self.name  # => @d:other

    def rename(self, name):
        self.name = name  # => @d:write
        self.save()  # => @a
        return self

    @property
    def parent(self) -> "Optional[Model]": ...

class User(Model):  # => @c:subclass
    def greet(self):
        super().save()  # => @a

class Draft(Model):  # => @c:subclass
    def save(self): ...  # => @e:subclass

class Image:
    name = "other"
    def save(self): ...

class Box(Generic[T]):
    def take(self) -> T: ...

def load(path) -> Model:
    global LIMIT  # => @f:other
    LIMIT = 4  # => @f:write
    return Model()  # => @g

def shadowed(load, LIMIT=LIMIT):  # => @f:other
    return load(LIMIT)
--- src/shop/views.py
import os.path
import shop.models as m  # => @i:import
from shop import fetch  # => @b:import
from .models import *  # => @i:import

def show(user: User, image: Image, models: list[Model], box: Box[Model], anything):
    user.save()  # => @a
    image.save()
    anything.save()  # ~> @a
    fetch("a").save()  # => @a => @b
    m.load("a").rename("b").parent.save()  # => @a => @b
    box.take().save()  # => @a
    for model in models:
        model.save()  # => @a
    [each.save() for each in sorted(models)]  # => @a
    thing = Image()
    thing.save()
    thing = User()
    thing.save()  # => @a
    if isinstance(anything, Model):
        anything.save()  # => @a
    print(image.name, os.path.join("a"))  # => @j
    print(", ".join([]), f"{user.name}")  # => @d:other

def draft(by_name: dict[str, Image], one: "Draft"):  # => @k:other
    one.save()  # ~> @a
    for key, value in by_name.items():
        value.save()
--- tests/conftest.py
import pytest
from shop import Model

@pytest.fixture
def stored():
    yield Model()  # => @g
--- tests/test_models.py
def test_it(stored):  # ~> @h:other
    stored.save()  # => @a
--- README.md
Call save() or load().
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return write_project(tmp_path_factory.mktemp("project"), PROJECT)


@pytest.mark.parametrize(
    ("label", "name", "kind"),
    [
        ("a", "Model.save", ""),
        ("b", "models.load", ""),
        ("c", "Model", "subclass"),
        ("d", "Model.name", ""),
        ("e", "Model.save", "subclass"),
        ("f", "LIMIT", ""),
        ("g", "Model.__init__", ""),
        ("h", "stored", ""),
        ("i", "src/shop/models.py", ""),
        ("j", "os.path.join", ""),
        ("k", "Draft", ""),
    ],
)
def test_the_marked_lines_are_the_uses(project, label, name, kind):
    assert_marked(call_function, project, label, name, kind=kind)
