#!/usr/bin/env python3
"""Runs clang-tidy in parallel, leaving out each unit that it has already found clean.

Most of its time goes on the system's headers, so the sources that a target compiles with the same
flags are read as one unit, as the sanitizers' build reads them.

A unit is known by all that can change its findings: its text, that of the project's headers that
it reaches, its flags, and clang-tidy's version and settings. Paths count as relative to the
checkout, so all checkouts share one cache.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "frieze" / "tidy"
UNJOINED = ROOT / "kernels"  # Its CMakeLists.txt says why.
INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)', re.MULTILINE)
FINDING_START = re.compile(r"^(?=\S+:\d+:\d+: (?:warning|error): )", re.MULTILINE)

EXTRA_FLAGS = (
    "-Wno-unknown-warning-option",  # The flags were written for GCC.
    "-Wno-error",
    "-DHWY_COMPILE_ONLY_STATIC",  # Or Highway would parse a kernel once for each instruction set.
    "-fdelayed-template-parsing",  # Skipping the system's unused templates saves a quarter.
)


@dataclass(frozen=True)
class Unit:
    """Sources that are read together."""

    sources: tuple[Path, ...]
    flags: tuple[str, ...]

    def include_folders(self) -> tuple[Path, ...]:
        """Leaves out the system's."""
        names = [flag.removeprefix("-I") for flag in self.flags if flag.startswith("-I")]
        names += [name for flag, name in pairwise(self.flags) if flag == "-isystem"]
        return tuple(Path(name) for name in names if Path(name).is_relative_to(ROOT))

    def files(self) -> set[Path]:
        """The sources, and every header of the project that they could include under any #if."""
        folders = self.include_folders()
        found, unread = set(self.sources), list(self.sources)
        while unread:
            new = includes(unread.pop(), folders) - found
            found |= new
            unread += new
        return found

    def key(self) -> str:
        files = self.files() | {ROOT / ".clang-tidy"}
        flags = [flag for flag in self.flags if flag != "-Werror"]
        parts = [tidy_version(), *EXTRA_FLAGS, *flags]
        parts += [f"{path} {digest(path)}" for path in sorted(files)]
        return hashlib.sha256("\n".join(parts).replace(str(ROOT), "").encode()).hexdigest()


@cache
def includes(path: Path, folders: tuple[Path, ...]) -> frozenset[Path]:
    names = [name.decode() for name in INCLUDE.findall(path.read_bytes())]
    candidates = (folder / name for name in names for folder in (path.parent, *folders))
    return frozenset(candidate.resolve() for candidate in candidates if candidate.is_file())


@cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@cache
def tidy_version() -> str:
    """Without the line that names this machine's processor."""
    lines = subprocess.check_output(["clang-tidy", "--version"], text=True).splitlines()
    return next(line for line in lines if "version" in line)


def read_units(build: Path) -> list[Unit]:
    """The longest first, so that none is left to run alone. Leaves out generated sources."""
    groups: dict[tuple[str, tuple[str, ...]], list[Path]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        *flags, _, output, _, _ = shlex.split(entry["command"])  # It ends -o OUTPUT -c SOURCE.
        target = output if source.is_relative_to(UNJOINED) else output.partition(".dir/")[0]
        if not source.is_relative_to(build):
            groups[target, tuple(flags)].append(source)
    units = [Unit(tuple(sorted(sources)), flags) for (_, flags), sources in groups.items()]
    return sorted(units, key=lambda unit: -len(unit.sources))


def lint(build: Path, key: str, unit: Unit) -> str:
    """Returns the findings. If there are none, notes that in the cache."""
    *others, last = unit.sources
    flags = [*EXTRA_FLAGS, *(f"-include{source}" for source in others)]
    extra = [f"--extra-arg={flag}" for flag in flags]
    command = ["clang-tidy", "--quiet", "-p", str(build), *extra, str(last)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        return done.stdout or f"{last}: exit status {done.returncode}\n{done.stderr}"
    (CACHE / key).touch()
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT], help="files or folders")
    parser.add_argument("--build", type=Path, default=ROOT / "build" / "release")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()

    build = args.build.resolve()
    units = {
        unit.key(): unit
        for unit in read_units(build)
        if any(s.is_relative_to(path.resolve()) for s in unit.sources for path in args.paths)
    }
    if not units:
        parser.error("the build has no sources there")
    CACHE.mkdir(parents=True, exist_ok=True)
    stale = [key for key in units if not (CACHE / key).exists()]
    print(f"clang-tidy: {len(stale)} of {len(units)} units are new or changed", flush=True)

    # A finding in a header comes from each unit that includes it, and is shown once.
    shown: set[str] = set()
    with ThreadPoolExecutor(args.jobs) as pool:
        for output in pool.map(lambda key: lint(build, key, units[key]), stale):
            for finding in filter(None, FINDING_START.split(output)):
                headline = finding.partition("\n")[0]
                if headline not in shown:
                    shown.add(headline)
                    print(finding.replace(f"{ROOT}/", ""), end="", flush=True)
    print(f"clang-tidy: {len(shown)} findings")
    return 1 if shown else 0


if __name__ == "__main__":
    sys.exit(main())
