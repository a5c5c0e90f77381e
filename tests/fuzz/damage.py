#!/usr/bin/env python3
"""damage.py PROGRAM COUNT FOLDER...

Runs damaged copies of the recorded cases in the folders, each within 4 GiB and 20 seconds. None may
crash, hang, or end with the status of a fault in Frieze. Those that do are kept.
"""

import random
import resource
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path


def damaged(data: bytes, chance: random.Random) -> bytes:
    copy = bytearray(data)
    for _ in range(chance.choice((1, 1, 2, 8))):
        # Weights are most of a file, and harmless to change. Its structure is found by its names.
        at = chance.randrange(len(copy))
        for _ in range(50):
            if copy[at : at + 6].isascii() and copy[at : at + 6].decode().isprintable():
                break
            at = chance.randrange(len(copy))
        at = min(max(at + chance.randint(-40, 40), 0), len(copy) - 1)
        kind = chance.random()
        if kind < 0.45:
            copy[at] ^= 1 << chance.randrange(8)
        elif kind < 0.9:
            copy[at] = chance.choice((0, 1, 2, 0x7F, 0x80, 0xFF, chance.randrange(256)))
        else:
            del copy[at + 1 : chance.choice((at + 2, at + 99, len(copy)))]
    return bytes(copy)


def outcome(program: str, model: Path, inputs: Path) -> str:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    for flags in (["check"], ["run", "--inputs", str(inputs), "--timeout", "10s"]):
        try:
            command = [program, *flags, str(model)]
            done = subprocess.run(command, capture_output=True, timeout=20, preexec_fn=cap)
        except subprocess.TimeoutExpired:
            return "hang"
        if done.returncode not in range(4):
            break
    return f"status {done.returncode}"


def main(program: str, count: str, *folders: str) -> bool:
    cases = sorted(path.parent for folder in folders for path in Path(folder).rglob("a.in.npz"))
    tally: Counter[str] = Counter()
    fine = {f"status {status}" for status in range(4)}
    for seed in range(int(count)):
        chance, case = random.Random(seed), cases[seed % len(cases)]
        scratch = Path(tempfile.mkdtemp(prefix=f"damaged-{seed}-"))
        original = next(case.glob("model*"))
        model = target = scratch / original.name
        if original.is_dir():
            shutil.copytree(original, model, copy_function=shutil.copyfile)
            target = chance.choice([model / "saved_model.pb"] * 3 + sorted(model.rglob("*.index")))
        target.write_bytes(
            damaged((target if original.is_dir() else original).read_bytes(), chance)
        )
        result = outcome(program, model, case / "a.in.npz")
        tally[result] += 1
        if result in fine:
            shutil.rmtree(scratch)
        else:
            print(f"{result}: {model}, from {case}", flush=True)
    print(dict(sorted(tally.items())))
    return bool(tally.keys() - fine)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
