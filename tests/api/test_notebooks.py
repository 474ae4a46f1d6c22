"""The notebooks run, and are committed with their pictures."""

import json

import pytest
from support.paths import ROOT, TESTS

FOLDER = ROOT / "notebooks"
NAMES = [
    "1-quick-start",
    "2-three-stories",
    "3-diagnostics-and-choosing-k",
    "4-a-variant",
    "5-phrases",
    "6-segmentation",
    "7-through-time",
    "8-classification",
]
SHORT = f"""
import sys, warnings
sys.path.append({str(TESTS)!r})
import topiczoo
from support.short_runs import first_pages, shortened
from topiczoo.inference import fitting
fitting.resolve_method, topiczoo.datasets.state_of_the_union = shortened, first_pages
warnings.simplefilter("ignore", topiczoo.TopiczooWarning)
"""


def pictures(notebook):
    outputs = [output for cell in notebook["cells"] for output in cell.get("outputs", ())]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    return sum("image/png" in output.get("data", ()) for output in outputs)


@pytest.mark.parametrize("name", NAMES)
def test_it_is_committed_with_its_pictures(name):
    assert pictures(json.loads((FOLDER / f"{name}.ipynb").read_bytes())) > 0


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_it_runs_and_draws_as_many_pictures(name, tmp_path, request):
    import nbclient
    import nbformat

    notebook = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)
    committed = pictures(notebook)
    if not request.config.getoption("--whole-notebooks"):
        notebook.cells.insert(0, nbformat.v4.new_code_cell(SHORT))
    assert pictures(nbclient.execute(notebook, cwd=tmp_path)) == committed
