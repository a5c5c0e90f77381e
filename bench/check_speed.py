#!/usr/bin/env python3
"""Measures `frieze check` on the models given."""

import argparse
import os
import subprocess
import time
from pathlib import Path
from statistics import median

ROUNDS = 5


def measure(program: Path, model: Path) -> tuple[float, float]:
    """The median seconds, and the peak megabytes."""
    seconds, peak = [], 0
    for _ in range(ROUNDS):
        start = time.perf_counter()
        with subprocess.Popen(
            [program, "check", model], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as child:
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            raise SystemExit(f"frieze check {model} exits with {child.returncode}")
        seconds.append(time.perf_counter() - start)
        peak = max(peak, usage.ru_maxrss)
    return median(seconds), peak / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--program", type=Path, default=Path("build/release/frieze"))
    args = parser.parse_args()

    for model in args.models:
        seconds, megabytes = measure(args.program, model)
        print(f"{seconds:6.3f} s {megabytes:5.0f} MB  {model}")


if __name__ == "__main__":
    main()
