"""Each notebook runs in a real kernel, and shows tables and pictures."""

from pathlib import Path

import jupyter_client
import nbclient
import nbformat
import pytest
from conftest import RARE_GARBAGE_COLLECTION
from nbclient.util import run_sync

FOLDER = Path(__file__).parent.parent / "notebooks"


@pytest.fixture(scope="module")
def kernel():
    """Shared, so that TensorFlow starts once. Each notebook begins with no names defined."""
    manager = jupyter_client.AsyncKernelManager()
    run_sync(manager.start_kernel)(cwd=str(FOLDER))
    yield manager
    run_sync(manager.shutdown_kernel)(now=True)


@pytest.mark.parametrize("name", ["1_headlines", "2_training", "3_comparing"])
def test_it_runs(name, kernel):
    notebook = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(f"{RARE_GARBAGE_COLLECTION}\n%reset -f"))
    client = nbclient.NotebookClient(notebook, kernel, timeout=600)
    client.execute()
    client.kc.stop_channels()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert {"text/html", "image/png"} <= {kind for each in outputs for kind in each.get("data", {})}
