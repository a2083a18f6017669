"""Java: packages, overloads, inheritance and anonymous classes."""

import pytest

from helpers import call_function
from references.marked import assert_marked, write_project

pytestmark = pytest.mark.simple

PROJECT = """
--- src/main/java/shop/Cart.java
package shop;

public class Cart {
  protected int total;
  public Cart add(Item item) { total += item.price(); return this; }  // => @d:write => @g
  public Cart add(String name) { int total = 0; return add(new Item(total)); }  // => @a
  public static Cart empty() { return new Cart(); }
}
--- src/main/java/shop/Item.java
package shop;

public record Item(int price) {}
--- src/main/java/shop/Listener.java
package shop;

public interface Listener { void changed(Cart cart); }
--- src/test/java/app/Big.java
package app;

import static shop.Cart.empty;  // => @e:import => @f:import
import java.util.List;
import shop.*;

class Big extends Cart implements Listener {  // => @c:subclass
  void fill(List<Item> items, List<Cart> carts) {
    add("a");  // => @b
    items.add(null);
    var cart = empty();  // => @e
    cart.add(items.get(0));  // => @a
    carts.forEach(each -> each.add("b"));  // => @b
    cart.add(Library.make());  // ~> @a ~> @b
    new Listener() {  // => @c:subclass
      public void changed(Cart other) { print(total); }  // => @d:other
    };
  }
}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return write_project(tmp_path_factory.mktemp("project"), PROJECT)


@pytest.mark.parametrize(
    ("label", "name", "kind"),
    [
        ("a", "Cart.java:5", ""),
        ("b", "Cart.java:6", ""),
        ("c", "Listener", "subclass"),
        ("d", "Cart.total", ""),
        ("e", "Cart.empty", ""),
        ("f", "Cart.java", ""),
        ("g", "Item.price", ""),
    ],
)
def test_the_marked_lines_are_the_uses(project, label, name, kind):
    assert_marked(call_function, project, label, name, kind=kind)
