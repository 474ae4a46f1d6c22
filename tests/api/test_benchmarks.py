"""The benchmarks take hours and need other libraries, so only their imports are checked."""

import ast
import symtable

from support.paths import ROOT

FOLDER = ROOT / "benchmarks"


def names_in(module, wanted):
    """None for another library's module."""
    if module.partition(".")[0] == "topiczoo":
        return dir(__import__(module, fromlist=wanted))  # which finds submodules too
    file = FOLDER.joinpath(*module.split(".")).with_suffix(".py")
    if not file.exists():
        return None
    return symtable.symtable(file.read_text(encoding="utf-8"), file.name, "exec").get_identifiers()


def test_each_name_that_a_benchmark_imports_is_there():
    found = {
        (file.name, node.module, alias.name): alias.name in names
        for file in FOLDER.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and not node.level
        if (names := names_in(node.module, [alias.name for alias in node.names]))
        for alias in node.names
    }
    assert len(found) > 100
    assert [name for name, is_there in found.items() if not is_there] == []
