"""Starting a contender's process, and asking things of it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Self

import numpy as np

from . import arrays

_HERE = Path(__file__).resolve().parent
_CLASSES = {
    "LDA": "with_topiczoo:LDA",
    "SBTM": "with_topiczoo:SBTM",
    "HTMM": "with_topiczoo:HTMM",
    "sbtm+": "with_topiczoo:SourcedSBTM",
    "tomotopy": "with_tomotopy:LDA",
    "gensim": "with_gensim:LDA",
    "scikit-learn": "with_sklearn:LDA",
}
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


class Process:
    """A contender after its imports and its warm-up fit. serve.py describes the requests.

    `scratch` holds a folder of arrays for each corpus, one named tiny, and `compile_mallet`'s work.
    """

    def __init__(
        self, name: str, scratch: Path, num_topics: int, lean: bool = False, **environment: str
    ) -> None:
        """`lean` starts Java with a small heap, which garbage would otherwise fill."""
        self.name, self._scratch, self._num_topics = name, scratch, num_topics
        if name == "MALLET":
            java, classes = find_mallet("java")
            # Unlike the `mallet` script: no assertions, and no limit of 1 GB.
            command = [java, "-XX:+UseSerialGC", *["-Xms8m"] * lean]
            command += ["-cp", f"{classes}:{scratch}", "Mallet"]
        else:
            command = [sys.executable, "-m", "contenders.serve", f"contenders.{_CLASSES[name]}"]
        self._child = subprocess.Popen(
            [*command, scratch / "tiny", str(num_topics)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=_HERE.parent,
            env=os.environ | _ONE_THREAD | environment,
        )
        self.warm_up_seconds = self._answer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._child.kill()
        self._child.communicate()

    def ask(self, request: str, argument: object) -> float:
        print(request, argument, file=self._child.stdin, flush=True)
        return self._answer()

    def load(self, corpus: str) -> int:
        """The number of tokens, checked against what the library holds."""
        held = self.ask("load", self._scratch / corpus)
        if held != (given := arrays.read(self._scratch / corpus, "document_lengths").sum()):
            raise RuntimeError(f"{self.name} holds {held:,.0f} tokens of {given:,}.")
        return int(held)

    def estimate(self) -> tuple[np.ndarray, np.ndarray]:
        """Alpha, and each topic's distribution over words."""
        path = self._scratch / f"estimate-{self._child.pid}"
        self.ask("save", path)
        alpha, weights = np.split(np.fromfile(path, "<f8"), [self._num_topics])
        path.unlink()
        topics = weights.reshape(self._num_topics, -1)
        topics /= topics.sum(1, keepdims=True)
        return alpha, topics

    def reset_peak(self) -> float:
        """Forget the peak so far, and give the resident megabytes."""
        Path(f"/proc/{self._child.pid}/clear_refs").write_text("5")
        return self.peak()

    def peak(self) -> float:
        status = Path(f"/proc/{self._child.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024 / 1e6

    def _answer(self) -> float:
        assert self._child.stdout
        if not (line := self._child.stdout.readline()):
            raise RuntimeError(f"{self.name} ended with status {self._child.wait()}.")
        return float(line)


def compile_mallet(scratch: Path) -> None:
    javac, classes = find_mallet("javac")
    subprocess.run([javac, "-cp", classes, "-d", scratch, *_HERE.glob("*.java")], check=True)


def find_mallet(tool: str) -> tuple[str, str]:
    """A Java tool, and the class path that the `mallet` script uses."""
    cure = "Install conda-forge's mallet and openjdk, and put their bin folder on PATH."
    if not (script := shutil.which("mallet")):
        sys.exit(f"There is no `mallet` on PATH. {cure}")
    home = Path(script).resolve().parents[1]
    if not (found := shutil.which(tool, path=home / "bin") or shutil.which(tool)):
        sys.exit(f"There is no `{tool}` beside {script} or on PATH. {cure}")
    return found, f"{home / 'class'}:{home / 'lib' / 'mallet-deps.jar'}"
