"""Run the benchmarks, one after another, and write their tables into docs/performance.md."""

import argparse
import importlib
import os
from pathlib import Path

from benchmarks.table import HEADER, write_table

CASES = ["whole", "reading", "rolling", "items", "classical", "als", "topics", "tagging", "text"]
CASES += ["text_parts", "lists", "neural", "paper_scale", "growth", "memory"]
PAGE = Path(__file__).parents[1] / "docs/performance.md"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)}; default: all")
    parser.add_argument("--data", type=Path, help="the real datasets; default: simulated ones")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {unknown.pop()}")
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # a case sets its threads

    print(HEADER)
    data = options.data and options.data.resolve()
    for case in options.cases or CASES:
        rows = []
        for row in importlib.import_module(f"benchmarks.{case}").run_benchmark(data):
            print(row, flush=True)
            rows.append(row)
        write_table(PAGE, case, rows)


if __name__ == "__main__":
    main()
