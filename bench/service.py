#!/usr/bin/env python3
"""Measures a session's manners, on a model whose inputs are all integers of shape [batch, length].

Each measure is taken in a process of its own, through the Python package.
"""

import argparse
import multiprocessing
import re
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import frieze
import numpy as np
from numpy.typing import NDArray

LARGEST = (8, 512)


def feed(session: frieze.Session, shape: tuple[int, int]) -> dict[str, NDArray[Any]]:
    return {port.name: np.ones(shape, port.dtype) for port in session.inputs}


def megabytes(field: str = "VmRSS") -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024


def idle_milliseconds(model: Path) -> float:
    """The processor time of the second after a run."""
    session = frieze.Session(frieze.load(model))
    used = []
    for _ in range(5):
        session.run(feed(session, (1, 128)))
        start = time.process_time()
        time.sleep(1)
        used.append(time.process_time() - start)
    return 1000 * median(used)


def memory_after(model: Path, random_sizes: int) -> tuple[float, float]:
    """The resident and the peak megabytes, after random sizes with the largest half-way."""
    session = frieze.Session(frieze.load(model))
    rng = np.random.default_rng(0)
    sizes = rng.integers(1, LARGEST, (random_sizes, 2), endpoint=True)
    shapes = [(int(batch), int(length)) for batch, length in sizes]
    shapes.insert(random_sizes // 2, LARGEST)
    for shape in shapes:
        session.run(feed(session, shape))
    return megabytes(), megabytes("VmHWM")


def memory_over_loads(model: Path) -> tuple[float, float]:
    """The resident megabytes after the tenth session has come and gone, and after 100 more."""
    resident = []
    for _ in range(110):
        session = frieze.Session(frieze.load(model))
        session.run(feed(session, (1, 16)))
        del session
        resident.append(megabytes())
    return resident[9], resident[-1]


def lateness(model: Path) -> tuple[float, float]:
    """The median and the most milliseconds by which a long run overshoots its deadline."""
    session = frieze.Session(frieze.load(model))
    inputs = feed(session, (64, 512))
    late = []
    for timeout in np.linspace(0.001, 0.4, 40):
        start = time.perf_counter()
        try:
            session.run(inputs, timeout=float(timeout))
        except frieze.DeadlineError:
            late.append(1000 * (time.perf_counter() - start - timeout))
    return median(late), max(late)


def apart(measure: Callable[..., Any], *arguments: Any) -> Any:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(measure, arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    model = parser.parse_args().model

    print(f"CPU in the second after a run: {apart(idle_milliseconds, model):.1f} ms")
    for sizes in (0, 300):
        resident, peak = apart(memory_after, model, sizes)
        print(f"{LARGEST} and {sizes} random sizes: {resident:.0f} MB, at most {peak:.0f} MB")
    first, last = apart(memory_over_loads, model)
    print(f"after 10 loads and unloads: {first:.1f} MB; after 100 more: {last:.1f} MB")
    usual, worst = apart(lateness, model)
    print(f"past a deadline: {usual:.1f} ms as a rule, {worst:.1f} ms at worst")


if __name__ == "__main__":
    main()
