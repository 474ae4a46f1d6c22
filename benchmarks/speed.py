"""topiczoo beside tomotopy, MALLET, gensim and scikit-learn: on the same tokens, one thread each.

Prints Markdown tables of speed, perplexity against time, memory and compile time, and exits with 1
if a target is missed. It needs Linux, and conda-forge's `mallet` on PATH with its `java`.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from pathlib import Path

import speed_data
from contenders.process import compile_mallet
from speed_report import CORPORA, SPEED_TARGETS, Report, draw
from speed_runs import Results, compilation, memory, race, throughput

from common import command_line

ROOT = Path(__file__).resolve().parents[1]
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "", "TOMOTOPY_ISA": "avx2"}
PARTS = {"speed": throughput, "perplexity": race, "memory": memory, "compile": compilation}

Task = tuple[str, str, int]  # a part, a corpus and K


def options() -> argparse.Namespace:
    parser = command_line(__doc__)
    for flag, kind, choices in (
        ("--only", str, CORPORA),
        ("--topics", int, SPEED_TARGETS),
        ("--parts", str, PARTS),
    ):
        parser.add_argument(flag, nargs="+", type=kind, choices=choices, default=list(choices))
    parser.add_argument("--jobs", type=int, default=1, help="cells to run side by side")
    parser.add_argument(
        "--results",
        type=Path,
        default=ROOT / "build" / "speed.json",
        help="keeps each finished cell; delete it to measure afresh (default: build/speed.json)",
    )
    parser.add_argument(
        "--figure",
        type=Path,
        default=ROOT / "docs" / "images" / "speed.png",
        help="perplexity against time (default: docs/images/speed.png)",
    )
    parser.add_argument("--avx2", action="store_true", help="use no wider vectors than AVX2's")
    chosen = parser.parse_args()
    os.environ.update(AVX2 if chosen.avx2 else {})
    if chosen.jobs < 1:
        parser.error("--jobs must be at least 1")
    for name in chosen.only:
        if not (chosen.corpora / f"{name}.jsonl.gz").is_file():
            parser.error(f"there is no {name}.jsonl.gz in {chosen.corpora}")
    return chosen


def cells(chosen: argparse.Namespace, part: str) -> list[tuple[str, int]]:
    corpora = ["tiny"] if part == "compile" else [name for name in CORPORA if name in chosen.only]
    return [(corpus, k) for corpus in corpora for k in SPEED_TARGETS if k in chosen.topics]


def key(part: str, corpus: str, k: int) -> str:
    return f"{part} {corpus} K={k}"


def tasks(chosen: argparse.Namespace, results: Results) -> Iterator[Task]:
    """What the results still lack. The longest come first, so that the jobs end together."""
    for part in chosen.parts:
        for cell in reversed(cells(chosen, part)):
            if key(part, *cell) not in results:
                yield part, *cell


def measure(chosen: argparse.Namespace, results: Results, scratch: Path) -> None:
    pending, began, failures = list(tasks(chosen, results)), time.monotonic(), []
    corpora = {corpus for _, corpus, _ in pending} - {"tiny"}
    if corpora:
        compile_mallet(scratch)
    speed_data.prepare_tiny(scratch)
    for corpus in corpora:
        speed_data.prepare(chosen.corpora, corpus, scratch)
    pool = ProcessPoolExecutor(chosen.jobs, get_context("spawn"))
    try:
        futures = {pool.submit(PARTS[task[0]], scratch, *task[1:]): task for task in pending}
        for future in as_completed(futures):
            label = key(*futures[future])
            if error := future.exception():  # the other cells are still worth keeping
                print(f"Failed: {label}: {error!r}", file=sys.stderr)
                failures.append(error)
                continue
            results[label] = future.result()
            save(results, chosen.results)
            print(f"{(time.monotonic() - began) / 60:.1f} min: {label}", file=sys.stderr)
    finally:
        pool.shutdown(cancel_futures=True)
    if failures:
        raise failures[0]


def save(results: Results, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.part")
    draft.write_text(json.dumps(results, indent=1))
    draft.replace(path)


def main() -> None:
    chosen, results, report = options(), {}, Report()
    if chosen.results.exists():
        results = json.loads(chosen.results.read_text())
        print(f"Keeping the {len(results)} results in {chosen.results}.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        measure(chosen, results, Path(scratch))
    for part in (part for part in PARTS if part in chosen.parts):
        found = {cell: results[key(part, *cell)] for cell in cells(chosen, part)}
        getattr(report, part)(found)
        if part == "perplexity":
            draw(found, chosen.figure)
    print(f"✗ marks a missed target. Missed: {report.missed}.")
    sys.exit(int(report.missed > 0))


if __name__ == "__main__":
    main()
