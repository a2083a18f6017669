"""Jupyter notebooks."""

import base64
import json

import pymupdf
import pytest

from helpers import call_function

PNG = base64.b64encode(pymupdf.Pixmap(pymupdf.csGRAY, (0, 0, 8, 8)).tobytes()).decode()
TABLE = "<table><tr><th>city</th><th>sales</th></tr><tr><td>Lyon</td><td>7</td></tr></table>"
OUTPUTS = [
    {"output_type": "stream", "text": ["10%\r100%\n", "done\n"]},
    {"output_type": "execute_result", "data": {"text/html": TABLE, "text/plain": "city sales"}},
    {"output_type": "display_data", "data": {"image/png": PNG, "text/plain": "<Figure>"}},
    {"output_type": "error", "ename": "KeyError", "traceback": ["\x1b[0;31mKeyError\x1b[0m: 'x'"]},
]
CELLS = [
    {"cell_type": "markdown", "source": ["# Sales\n", f"![map](data:image/png;base64,{PNG})"]},
    {"cell_type": "code", "source": "# load\nshow(sales)", "outputs": OUTPUTS},
]
SECOND_CELL = """[Cell 2]

````
# load
show(sales)
````

> [output] 100%
> done

| city | sales |
| --- | --- |
| Lyon | 7 |

> [image] cell2.png

> [output] KeyError: 'x'"""


@pytest.fixture
def notebook(tmp_path):
    (file := tmp_path / "a.ipynb").write_text(json.dumps({"nbformat": 4, "cells": CELLS}))
    return file


def test_cells_come_in_order_with_their_outputs_and_no_base64(read, notebook):
    result = read(file=notebook)
    assert result["content"] == f"[Cell 1]\n\n# Sales\n![map](cell1.png)\n\n{SECOND_CELL}"
    assert result["parts"] == ["1: Sales", "2"]
    assert read(file=notebook, part="2")["content"] == SECOND_CELL
    assert "8 x 8" in read(file=notebook / "cell2.png")["content"]


def test_a_match_names_its_cell(only, notebook):
    assert only("Lyon", notebook) == {
        "content": "Lyon | 7",
        "cell": 2,
        "columns": ["city", "sales"],
    }
    assert only("done", notebook) == {"content": "done", "cell": 2, "kind": "output"}


@pytest.mark.simple
def test_an_old_notebook_is_read_and_other_json_is_refused(notebook):
    cell = {"cell_type": "code", "input": ["1 + 1"], "outputs": [{"text": ["2"]}]}
    notebook.write_text(json.dumps({"nbformat": 3, "worksheets": [{"cells": [cell]}]}))
    assert call_function("read_document", file=notebook)["content"].endswith("> [output] 2")
    notebook.write_text("[1, 2, 3]")
    assert "is no notebook" in call_function("read_document", file=notebook)["error"]
