"""Which mutants are due: those whose function has changed, and a few of the others in turn."""

import ast
import io
import os
import subprocess
import tarfile

from support.paths import ROOT

IN_TURN = 4


def due(mutants):
    """`mutants` gives each name's file and term. BASE names the commit to compare with."""
    if not (count := git("rev-list", "--count", "HEAD")):
        return list(mutants)[:IN_TURN]
    names, earlier = list(mutants), earlier_source()
    changed = [name for name in names if earlier and function_with(*mutants[name]) not in earlier]
    # Spread over the list, since neighbours test the same kernel.
    turns = [names[(int(count) + n * len(names) // IN_TURN) % len(names)] for n in range(IN_TURN)]
    return list(dict.fromkeys(changed + turns))


def function_with(file, term):
    """The text of the function that holds the term, which is the same wherever its file moves."""
    source = file.read_text("utf-8")
    functions = (each for each in ast.walk(ast.parse(source)) if isinstance(each, ast.FunctionDef))
    line = source[: source.index(term)].count("\n") + 1
    own = [each for each in functions if each.lineno <= line <= each.end_lineno]
    return ast.get_source_segment(source, own[0]) if own else source


def earlier_source():
    """All the Python of the commit that this work started from, or else of the last but one."""
    fork = git("merge-base", "HEAD", "origin/main")
    base = os.environ.get("BASE") or (
        fork if fork not in ("", git("rev-parse", "HEAD")) else "HEAD~"
    )
    archive = subprocess.run(["git", "archive", base, "*.py"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        return ""
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        return "\n".join(files.extractfile(each).read().decode() for each in files if each.isfile())


def git(*arguments):
    return subprocess.run(
        ["git", *arguments], cwd=ROOT, capture_output=True, text=True
    ).stdout.strip()
