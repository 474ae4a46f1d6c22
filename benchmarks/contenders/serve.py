"""A contender's process: `python -m contenders.serve MODULE:CLASS TINY_CORPUS K`.

It fits the tiny corpus, so that all its machine code is loaded, and prints the seconds of that.
Then it answers each line of standard input with one number:

    load FOLDER   Read a corpus. The answer is the number of tokens held.
    advance N     Make N more sweeps or passes. The answer is their CPU seconds.
    save PATH     Write alpha and then the topics, as float64.

Other requests call the method of that name with a number, and are timed like `advance`.
"""

import ctypes
import gc
import pkgutil
import sys
import time
from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np


class Contender(ABC):
    num_tokens: int

    @abstractmethod
    def __init__(self, folder: Path, num_topics: int) -> None:
        """Read the corpus. The random start belongs to the first `advance`, where it is timed."""

    def advance(self, sweeps: int) -> None:
        raise NotImplementedError

    def estimate(self) -> tuple[np.ndarray, np.ndarray]:
        """Alpha, and each topic's weights for the words in the order of their ids."""
        raise NotImplementedError

    def warm_up(self) -> None:
        self.advance(30)


def serve(kind: type[Contender], tiny: Path, num_topics: int) -> None:
    began = time.process_time()
    kind(tiny, num_topics).warm_up()
    seconds = time.process_time() - began
    # Freed pages that stayed resident would raise the baseline, and hide later allocations.
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    print(seconds, flush=True)
    for line in sys.stdin:
        request, argument = line.rstrip("\n").split(" ", 1)
        if request == "load":
            contender = kind(Path(argument), num_topics)
            print(contender.num_tokens, flush=True)
            continue
        began = time.process_time()
        if request == "save":
            with open(argument, "wb") as file:
                for values in contender.estimate():
                    np.asarray(values, "<f8").tofile(file)
        else:
            getattr(contender, request)(int(argument))
        print(time.process_time() - began, flush=True)


if __name__ == "__main__":
    serve(pkgutil.resolve_name(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
