#!/usr/bin/env python3
"""Runs the operator tests in the onnx package through frieze.backend, at their own tolerances.

No test may crash, only those in excused.txt may come out wrong, and those that are refused must be
the ones in refused.txt. That list may only shrink.
"""

import argparse
import multiprocessing
import sys
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import frieze.backend
import numpy as np
import onnx
from onnx.backend.test.case.test_case import TestCase
from onnx.backend.test.loader import load_model_tests
from onnx.backend.test.runner import Runner

REFUSED = Path(__file__).with_name("refused.txt")
EXCUSED = Path(__file__).with_name("excused.txt")
HEADER = (
    "# ONNX's tests that Frieze refuses. `run_conformance.py --update` strikes those that pass.\n"
)
SECONDS = 60
# These expect the very numbers that NumPy's generator happened to draw.
RANDOM = ("bernoulli", "training_dropout")


class Grade(Enum):
    PASSED = auto()
    REFUSED = auto()
    EXCUSED = auto()
    WRONG = auto()
    CRASHED = auto()


class Verdict(NamedTuple):
    grade: Grade
    why: str = ""


def as_numpy(value: Any) -> Any:
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.generic) else value


def judge(test: TestCase) -> Verdict:
    assert test.model and test.data_sets
    for inputs, outputs in test.data_sets:
        try:
            got = frieze.backend.run_model(test.model, [*map(as_numpy, inputs)])
        except frieze.InternalError as error:
            return Verdict(Grade.CRASHED, str(error))
        except frieze.Error as error:
            return Verdict(Grade.REFUSED, str(error))
        try:
            Runner.assert_similar_outputs([*map(as_numpy, outputs)], got, test.rtol, test.atol)
        except (AssertionError, AttributeError, TypeError) as error:
            return Verdict(Grade.WRONG, str(error))
    return Verdict(Grade.PASSED)


def send_verdicts(tests: Sequence[TestCase], pipe: Connection) -> None:
    for test in tests:
        pipe.send(judge(test))


def judge_apart(tests: Sequence[TestCase]) -> Iterator[Verdict]:
    """One child takes the tests in turn, and another goes on from where it dies or hangs."""
    done = 0
    while done < len(tests):
        ours, theirs = multiprocessing.Pipe(duplex=False)
        forking = multiprocessing.get_context("fork")
        child = forking.Process(target=send_verdicts, args=(tests[done:], theirs))
        child.start()
        theirs.close()
        try:
            while done < len(tests):
                done += 1
                if not ours.poll(SECONDS):
                    yield Verdict(Grade.CRASHED, f"no answer in {SECONDS} s")
                    break
                yield ours.recv()
        except EOFError:
            yield Verdict(Grade.CRASHED, "the process died")
        finally:
            child.kill()
            child.join()


def read_names(path: Path) -> set[str]:
    """The first word of each line."""
    lines = path.read_text().splitlines() if path.exists() else []
    return {line.split()[0] for line in lines if line.strip() and not line.startswith("#")}


def complaints(verdicts: dict[str, Verdict]) -> Iterator[str]:
    refused, excused = read_names(REFUSED), read_names(EXCUSED)
    for name in sorted((refused | excused) - verdicts.keys()):
        yield f"unknown {name} is listed, but onnx {onnx.__version__} has no such test"
    for name, (grade, why) in verdicts.items():
        # Rounding differs between processors, so an excused test may pass on some.
        allowed = (Grade.REFUSED,) if name in refused else (Grade.PASSED, Grade.EXCUSED)
        if grade not in allowed:
            remedy = f"is in {REFUSED.name}; strike it with --update"
            yield f"{grade.name.lower():8}{name} {' '.join(why.split())[:300] or remedy}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--update",
        action="store_true",
        help="strike the tests that are no longer refused; if there is no list, start one",
    )
    args = parser.parse_args()

    warnings.simplefilter("ignore")  # The tests' own arithmetic overflows on purpose.
    tests = [t for t in load_model_tests(kind="node") if not any(w in t.name for w in RANDOM)]
    excused = read_names(EXCUSED)
    verdicts = {}
    for test, (grade, why) in zip(tests, judge_apart(tests), strict=True):
        is_excused = grade == Grade.WRONG and test.name in excused
        verdicts[test.name] = Verdict(Grade.EXCUSED) if is_excused else Verdict(grade, why)
    if args.update:
        names = {name for name, verdict in verdicts.items() if verdict.grade == Grade.REFUSED}
        if REFUSED.exists():
            names &= read_names(REFUSED)
        REFUSED.write_text(HEADER + "".join(f"{name}\n" for name in sorted(names)))

    lines = list(complaints(verdicts))
    counts = Counter(verdict.grade for verdict in verdicts.values())
    summary = ", ".join(f"{counts[grade]} {grade.name.lower()}" for grade in Grade)
    print(*lines, f"{len(verdicts)} tests of onnx {onnx.__version__}: {summary}", sep="\n")
    return 1 if lines else 0


if __name__ == "__main__":
    sys.exit(main())
