"""Reads the digits on a strip of dots, which a text file draws with '#'."""

from pathlib import Path

import frieze
import numpy as np

EXAMPLES = Path(__file__).resolve().parent.parent

model = frieze.load(EXAMPLES / "digits.onnx")
print(model.check())

rows = (EXAMPLES / "strip.txt").read_text().splitlines()
width = max(map(len, rows))
strip = np.array([[dot == "#" for dot in row.ljust(width)] for row in rows], dtype=np.uint8)

session = frieze.Session(model, threads=2)
outputs = session.run({"strip": strip}, timeout=10)
print("".join(map(str, outputs["digits"])))
