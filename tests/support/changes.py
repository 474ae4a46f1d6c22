"""What differs from the commit that this work started from. BASE may name another."""

import ast
import io
import os
import subprocess
import tarfile
from functools import cache

from support.paths import ROOT


def git(*arguments):
    """Its output, which is empty if it fails."""
    try:
        done = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True)
    except FileNotFoundError:
        return b""
    return b"" if done.returncode else done.stdout


@cache
def base():
    """The fork from `origin/main`, or else the last commit but one."""
    fork = git("merge-base", "HEAD", "origin/main")
    is_own = fork in (b"", git("rev-parse", "HEAD"))
    return os.environ.get("BASE") or ("HEAD~" if is_own else fork.decode().strip())


@cache
def changed_files():
    return [ROOT / name for name in git("diff", "--name-only", base()).decode().splitlines()]


def has_changed(path):
    """A file, or any file in a folder."""
    return any(file.is_relative_to(path) for file in changed_files())


def function_has_changed(file, term):
    """By the text of the function that holds the term, which is the same wherever it moves."""
    source = file.read_text("utf-8")
    functions = (each for each in ast.walk(ast.parse(source)) if isinstance(each, ast.FunctionDef))
    line = source[: source.index(term)].count("\n") + 1
    own = [each for each in functions if each.lineno <= line <= each.end_lineno]
    return (ast.get_source_segment(source, own[0]) if own else source) not in _earlier_source()


@cache
def _earlier_source():
    if not (archive := git("archive", base(), "*.py")):
        return ""
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        return "\n".join(files.extractfile(each).read().decode() for each in files if each.isfile())
