"""`topiczoo compare` against an earlier release's, with and without compiled kernels."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import finish


def seconds(paths: dict[str, str]) -> list[float]:
    found, command = [], [sys.executable, "-c", "from topiczoo.cli import main; main()", "compare"]
    with tempfile.TemporaryDirectory() as scratch:
        settings = os.environ | {"NUMBA_CACHE_DIR": scratch} | paths
        for _ in range(2):
            began = time.perf_counter()
            subprocess.run(command, cwd=scratch, env=settings, check=True, capture_output=True)
            found.append(round(time.perf_counter() - began))
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path, help="the --target that it was installed into")
    earlier = seconds({"PYTHONPATH": str(parser.parse_args().earlier.resolve())})
    times = zip(("empty", "full"), earlier, seconds({}), strict=True)
    finish(
        [
            {"cache": cache, "earlier": old, "now": new, "met": new <= old}
            for cache, old, new in times
        ]
    )
