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
    "9-groups-and-time",
]
# The characters kept of each address. Notebook 6 splices sentences 80 to 90 of six of them.
LENGTHS = dict.fromkeys(NAMES, 8000) | {"6-segmentation": 20_000}
SHORT = """
import functools, sys, warnings
sys.path.append({tests!r})
from support import speed
import topiczoo
from support.short_runs import first_pages, shortened
from topiczoo.inference import fitting
fitting.resolve_method = shortened
topiczoo.datasets.state_of_the_union = functools.partial(first_pages, {length})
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
        short = SHORT.format(tests=str(TESTS), length=LENGTHS[name])
        notebook.cells.insert(0, nbformat.v4.new_code_cell(short))
    assert pictures(nbclient.execute(notebook, cwd=tmp_path)) == committed
