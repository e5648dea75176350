"""Each notebook runs in a real kernel, and shows tables and pictures."""

from pathlib import Path

import nbclient
import nbformat
import pytest

FOLDER = Path(__file__).parent.parent / "notebooks"


@pytest.mark.parametrize("name", ["1_headlines", "2_training", "3_comparing"])
def test_it_runs(name):
    notebook = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=str(FOLDER), timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert {"text/html", "image/png"} <= {kind for each in outputs for kind in each.get("data", {})}
