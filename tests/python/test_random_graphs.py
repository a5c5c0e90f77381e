"""Optimised runs against plain ones, and against the format's own engine.

As a script it is the long run: test_random_graphs.py onnx|tensorflow FIRST_SEED COUNT
"""

import collections
import os
import sys

import frieze
import numpy as np
import pytest
from random_graphs import Onnx, TensorFlow

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
TOLERANCE = 2e-4


def on_frieze(graph, optimize):
    session = frieze.Session(
        frieze.load(graph.file()).select(outputs=graph.outputs), optimize=optimize
    )
    return lambda feeds: list(session.run(feeds).values())


def on_plain(graph):
    return on_frieze(graph, optimize=False)


def on_onnxruntime(graph):
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = ort.InferenceSession(graph.file(), options)
    return lambda feeds: session.run(graph.outputs, feeds)


def on_tensorflow(graph):
    from google.protobuf import text_format
    from tensorflow.compat import v1 as tf

    with tf.Graph().as_default():
        tf.import_graph_def(text_format.Parse(graph.file(), tf.GraphDef()), name="")
        config = tf.ConfigProto()
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        session = tf.Session(config=config)
    return lambda feeds: session.run([f"{y}:0" for y in graph.outputs], {"x:0": feeds["x"]})


def distance(got, expected):
    """In units of the tolerance."""
    if [y.shape for y in got] != [y.shape for y in expected]:
        return np.inf
    errors = []
    for a, b in zip(got, expected, strict=True):
        differ = (a != b) & ~(np.isnan(a) & np.isnan(b))
        scale = np.abs(b[np.isfinite(b)]).max(initial=1)
        errors.append(np.abs(a[differ] - b[differ]).max(initial=0) / scale)
    return np.nan_to_num(np.max(errors), nan=np.inf) / TOLERANCE


def compare(graph, on_reference):
    """A verdict for each run: "same", "refused" by both, "unstable", or what differs."""
    reference, optimised = on_reference(graph), on_frieze(graph, optimize=True)
    for is_other_shape, feeds in enumerate(graph.feeds()):
        try:
            expected = reference(feeds)
        except Exception:
            if not is_other_shape:
                raise
            expected = None
        try:
            got = optimised(feeds)
        except frieze.InvalidInputError as refusal:
            yield f"Frieze alone refuses {feeds['x'].shape}: {refusal}" if expected else "refused"
            continue
        if not expected:
            yield f"Frieze alone takes {feeds['x'].shape}"
            continue
        error = distance(got, expected)
        if error <= 1:
            yield "same"
            continue
        # The reference itself may move as far when its input moves by a few last bits.
        noise = 1 + 1e-6 * graph.numbers.standard_normal(feeds["x"].shape)
        moved = distance(reference({"x": np.float32(feeds["x"] * noise)}), expected)
        yield (
            "unstable" if error < 4 * moved else f"{error:.3g} tolerances off at {feeds['x'].shape}"
        )


@pytest.mark.parametrize(
    ("kind", "on_reference"), [(Onnx, on_plain), (TensorFlow, on_plain), (Onnx, on_onnxruntime)]
)
def test_random_graphs(kind, on_reference):
    for seed in range(300):
        assert set(compare(kind(seed), on_reference)) <= {"same", "refused"}, seed


def main(format_name, first, count):
    kind, peer = {"onnx": (Onnx, on_onnxruntime), "tensorflow": (TensorFlow, on_tensorflow)}[
        format_name
    ]
    tally = collections.Counter()
    for seed in range(int(first), int(first) + int(count)):
        for on_reference in (on_plain, peer):
            try:
                verdicts = list(compare(kind(seed), on_reference))
            except Exception as error:
                verdicts = [f"{type(error).__name__}: {error}"]
            for verdict in verdicts:
                is_fine = verdict in ("same", "refused", "unstable")
                tally[on_reference.__name__, verdict if is_fine else "DIFFERS"] += 1
                if not is_fine:
                    print(f"seed {seed}, {on_reference.__name__}: {verdict}", flush=True)
    print(dict(tally))
    return any(verdict == "DIFFERS" for _, verdict in tally)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
