"""With no argument, lists what can be measured. With a name and its arguments, measures that."""

import ast
import runpy
import sys
import textwrap
from pathlib import Path


def benchmarks() -> dict[str, str]:
    """Each one's summary, by name. The files that do not run are their helpers."""
    found = {}
    for file in sorted(Path(__file__).parent.glob("[!_]*.py")):
        if '"__main__"' in (source := file.read_text("utf-8")):
            found[file.stem] = (ast.get_docstring(ast.parse(source)) or "").partition("\n")[0]
    return found


def main() -> None:
    known, name = benchmarks(), "".join(sys.argv[1:2])
    if name in known:
        del sys.argv[0]
        runpy.run_path(str(Path(__file__).with_name(f"{name}.py")), run_name="__main__")
        return
    print("Usage: python benchmarks NAME [ARGUMENTS]\n")
    for each, summary in known.items():
        print(textwrap.fill(f"{each:21}{summary}", 100, subsequent_indent=" " * 21))
    sys.exit(0 if name in ("", "-h", "--help") else f"\nThere is no benchmark {name!r}.")


if __name__ == "__main__":
    main()
