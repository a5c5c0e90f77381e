"""Small models for the tests, in ONNX's text syntax."""

import os
from pathlib import Path

import frieze
import onnx
import onnx.parser

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"

ADD = """g (float[N] a, float[N] b) => (float[N] sum, float[N] product) {
  sum = Add(a, b)
  product = Mul(a, b)
}"""

# Adds 1, `trips` times over.
LOOP = """g (int64 trips, float x) => (float y) {
  y = Loop <body = b (int64 i, bool go, float v) => (bool on, float w) {
    on = Identity(go)
    one = Constant <value = float {1}> ()
    w = Add(v, one)
  }> (trips, "", x)
}"""

# Needs an even H and an even W.
HALVED = """g (float[1, 1, H, W] image) => (float[1, 2, ?, ?] y) <float[4] scales = {1, 1, 2, 2}> {
  small = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (image)
  large = Resize(small, "", scales)
  joined = Concat <axis = 1> (image, large)
  y = Relu(joined)
}"""


def proto(graph):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : 21, "my" : 1]> {graph}')


def model(graph):
    return frieze.load(proto(graph).SerializeToString())


def session(graph, **options):
    return frieze.Session(model(graph), **options)


def identity(type_text):
    return session(f"g ({type_text} x) => ({type_text} y) {{y = Identity(x)}}")


def run_by_peer(path, inputs):
    """What ONNX Runtime makes of a file, which ONNX's checker must pass too."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, inputs), strict=True))
