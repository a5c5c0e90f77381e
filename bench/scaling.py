#!/usr/bin/env python3
"""Measures how time grows with a graph, and what checking a huge model takes.

Ten times the nodes, or the inputs of one Concat, should cost at most 15 times the time. Checking
a model with 2 GB of external weights should take under 100 MB. It needs the onnx package.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import onnx
from onnx import helper

MOST_RATIO, MOST_MEGABYTES = 15, 100
Step = tuple[str, list[str]]  # An op and its inputs. Step i makes "t{i + 1}", and "t0" is fed.


def chain(count: int) -> list[Step]:
    return [(("Relu", "Neg", "Tanh")[i % 3], [f"t{i}"]) for i in range(count)]


def ladder(count: int) -> list[Step]:
    """Every tensor has two readers."""
    return [(("Add", "Max")[i % 2], [f"t{i}", f"t{max(i - 1, 0)}"]) for i in range(count)]


def concat(count: int) -> list[Step]:
    return [*chain(count), ("Concat", [f"t{i + 1}" for i in range(count)])]


def as_onnx(steps: list[Step], weights: list[onnx.TensorProto] | None = None) -> bytes:
    nodes = [
        helper.make_node(op, inputs, [f"t{i + 1}"], axis=0 if op == "Concat" else None)
        for i, (op, inputs) in enumerate(steps)
    ]
    x = helper.make_tensor_value_info("t0", onnx.TensorProto.FLOAT, ["N", 4096 if weights else 8])
    graph = helper.make_graph(
        nodes, "g", [x], [onnx.ValueInfoProto(name=f"t{len(steps)}")], weights
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])
    return bytes(model.SerializeToString())


def as_graph_def(steps: list[Step]) -> bytes:
    text = """node { name: 't0' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } }
        attr { key: 'shape' value { shape { dim { size: -1 } dim { size: 8 } } } } }
      node { name: 'axis' op: 'Const' attr { key: 'dtype' value { type: DT_INT32 } }
        attr { key: 'value' value { tensor { dtype: DT_INT32 tensor_shape {} int_val: 0 } } } }"""
    nodes = []
    for i, (op, inputs) in enumerate(steps):
        edges = " ".join(f"input: '{name}'" for name in inputs + ["axis"] * (op == "Concat"))
        spelt = {"Max": "Maximum", "Concat": "ConcatV2"}.get(op, op)
        nodes.append(f"node {{ name: 't{i + 1}' op: '{spelt}' {edges} }}\n")
    return (text + "".join(nodes)).encode()


def seconds(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def megabytes_to_check(program: str, folder: Path) -> float:
    weights, size = [], 4096 * 4096 * 4
    for i in range(32):
        weight = onnx.TensorProto(name=f"w{i}", data_type=onnx.TensorProto.FLOAT, dims=[4096] * 2)
        weight.data_location = onnx.TensorProto.EXTERNAL
        for key, value in {"location": "weights", "offset": i * size, "length": size}.items():
            weight.external_data.add(key=key, value=str(value))
        weights.append(weight)
    with (folder / "weights").open("wb") as file:
        file.truncate(len(weights) * size)
    steps = [("MatMul", [f"t{i}", f"w{i}"]) for i in range(len(weights))]
    (folder / "huge").write_bytes(as_onnx(steps, weights))
    # A child's peak starts at its parent's size, so a small Python stands between.
    peak = subprocess.check_output(
        [sys.executable, "-S", "-c", PEAK_OF_CHILD, program, "check", folder / "huge"]
    )
    return int(peak) * 1024 / 1e6


PEAK_OF_CHILD = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=os.environ.get("FRIEZE", "build/release/frieze"))
    parser.add_argument("--rounds", type=int, default=5)
    flags = parser.parse_args()
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        formats: list[Callable[[list[Step]], bytes]] = [as_onnx, as_graph_def]
        for make, count in ((chain, 100_000), (ladder, 100_000), (concat, 10_000)):
            for spell in formats:
                small.write_bytes(spell(make(count // 10)))
                large.write_bytes(spell(make(count)))
                for verb in (["check"], ["run", "--random"]):
                    pairs = [
                        [seconds(flags.program, *verb, path) for path in (small, large)]
                        for _ in range(flags.rounds)
                    ]
                    ratios.append(statistics.median(b / a for a, b in pairs))
                    print(
                        f"{make.__name__:7}{count:7} {spell.__name__:13}{verb[0]:6}"
                        f"{statistics.median(b for _, b in pairs):6.2f} s {ratios[-1]:5.1f} times"
                    )
        peak = megabytes_to_check(flags.program, Path(scratch))
    print(f"check, with 2 GiB of weights: {peak:.0f} MB")
    return max(ratios) > MOST_RATIO or peak > MOST_MEGABYTES


if __name__ == "__main__":
    sys.exit(main())
