#!/usr/bin/env python3
"""Runs folders of recorded cases through the program, with and without optimisation.

The environment variable FRIEZE_CASES lists the folders, between colons; recorded.py has their
format. No case may be wrong or crash, and those that are refused must be the ones in
known_refusals.txt. That list may only shrink.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from recorded import Case, find_cases, read_tensors

KNOWN_REFUSALS = Path(__file__).with_name("known_refusals.txt")
HEADER = "# Recorded cases that Frieze refuses. `run_cases.py --update` strikes those that pass.\n"
SECONDS = 120
REFUSING_STATUSES = (1, 2, 3)
SKIPPED = 77  # CTest knows it as SKIP_RETURN_CODE.


class Grade(IntEnum):
    PASSED = 0
    REFUSED = 1
    WRONG = 2
    CRASHED = 3


class Verdict(NamedTuple):
    grade: Grade
    why: str = ""


def judge_run(program: Path, case: Case, run: str, flags: list[str]) -> Verdict:
    refusal = case.settings.get("refusals", {}).get(run)
    outputs = case.settings.get("outputs", []) if refusal else case.expected(run)
    with tempfile.TemporaryDirectory() as scratch:
        saved = Path(scratch, "out.npz")
        verb = ["grad", *case.settings["grad"]] if "grad" in case.settings else ["run"]
        command = [program, *verb, case.model, "--inputs", case.inputs_file(run), "--save", saved]
        words = [*map(str, command), *flags, *(f"--output={name}" for name in outputs)]
        try:
            done = subprocess.run(words, capture_output=True, timeout=SECONDS, check=False)
        except subprocess.TimeoutExpired:
            return Verdict(Grade.CRASHED, f"no answer in {SECONDS} s")
        message = done.stderr.decode(errors="replace").replace(str(case.folder), "")

        if done.returncode in REFUSING_STATUSES:
            if refusal and all(re.search(said, message, re.IGNORECASE) for said in refusal):
                return Verdict(Grade.PASSED)
            return Verdict(Grade.REFUSED, f"{refusal} unsaid: {message}" if refusal else message)
        if done.returncode != 0 or not saved.exists():
            return Verdict(Grade.CRASHED, f"exit status {done.returncode}: {message}")
        if refusal:
            return Verdict(Grade.WRONG, "it should have been refused")
        problem = case.difference(run, read_tensors(saved))
        return Verdict(Grade.WRONG, problem) if problem else Verdict(Grade.PASSED)


def judge(program: Path, case: Case) -> Verdict:
    """The worst verdict of the case's runs."""
    worst = Verdict(Grade.PASSED)
    for run in case.runs:
        for flags in ([], ["--no-optimize"]):
            grade, why = judge_run(program, case, run, flags)
            if grade > worst.grade:
                worst = Verdict(grade, f"[{' '.join([run, *flags])}] {' '.join(why.split())}")
    return worst


def read_known_refusals() -> set[str]:
    lines = KNOWN_REFUSALS.read_text().splitlines() if KNOWN_REFUSALS.exists() else []
    return {line for line in lines if line and not line.startswith("#")}


def update_known_refusals(verdicts: dict[str, Verdict]) -> None:
    if KNOWN_REFUSALS.exists():
        passed = {name for name, verdict in verdicts.items() if verdict.grade == Grade.PASSED}
        names = read_known_refusals() - passed
    else:
        names = {name for name, verdict in verdicts.items() if verdict.grade == Grade.REFUSED}
    KNOWN_REFUSALS.write_text(HEADER + "".join(f"{name}\n" for name in sorted(names)))


def complaints(verdicts: dict[str, Verdict]) -> list[str]:
    known = read_known_refusals()
    lines = []
    for name, (grade, why) in verdicts.items():
        if grade != (Grade.REFUSED if name in known else Grade.PASSED):
            remedy = f"is in {KNOWN_REFUSALS.name}; strike it with --update"
            lines.append(f"{grade.name.lower():8}{name} {why[:300] or remedy}")
    return lines


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/release/frieze"))
    parser.add_argument(
        "--update",
        action="store_true",
        help="strike the cases that pass from the list; if there is no list, start one",
    )
    args = parser.parse_args()

    folders = [Path(name).resolve() for name in os.getenv("FRIEZE_CASES", "").split(":") if name]
    if not folders:
        print("Skipped: FRIEZE_CASES names no folder of recorded cases.")
        return SKIPPED
    cases: list[Case] = []
    for folder in folders:
        cases += find_cases(folder) or parser.error(f"there are no cases under {folder}")

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = dict(pool.map(lambda case: (case.name, judge(args.program, case)), cases))
    if args.update:
        update_known_refusals(verdicts)

    lines = complaints(verdicts)
    counts = Counter(verdict.grade for verdict in verdicts.values())
    summary = ", ".join(f"{counts[grade]} {grade.name.lower()}" for grade in Grade)
    print(*lines, f"{len(cases)} cases: {summary}", sep="\n")
    return 1 if lines else 0


if __name__ == "__main__":
    sys.exit(main())
