"""What a release pickled, every later one loads. As a script, this stores the present release's."""

import pickle
from pathlib import Path

import frieze
import frieze.onnxruntime as ort
import numpy as np
import pytest
from graphs import proto
from numpy.testing import assert_array_equal

STORED = Path(__file__).parent / "stored"
GRAPH = proto(
    "g (float[N] x) => (float[N] y) <float[1] k = {3}> { t = Mul(x, k)  y = Mul(t, x) }"
).SerializeToString()
X = np.array([1, 2], np.float32)


def things():
    model = frieze.load(GRAPH)
    options = ort.SessionOptions()
    options.add_free_dimension_override_by_name("N", 2)
    options.add_initializer("k", ort.OrtValue.ortvalue_from_numpy(np.array([5], np.float32)))
    return {
        "part": model.select(outputs=["t"]).with_shapes({"x": ["M"]}).with_sizes({"M": 2}),
        "gradient": model.gradient("y", ["x"]),
        "session": frieze.Session(model, threads=1, memory_limit="1M", seed=1),
        "onnxruntime": ort.InferenceSession(GRAPH, options),
    }


def test_this_release_is_stored():
    assert (STORED / f"{frieze.__version__}.pickle").exists()


@pytest.mark.parametrize("path", sorted(STORED.glob("*.pickle")), ids=lambda path: path.stem)
def test_stored_pickles_load(path):
    stored = pickle.loads(path.read_bytes())
    assert stored["part"].outputs == (frieze.ValueInfo("t", "tensor", "float32", (2,)),)
    assert_array_equal(frieze.Session(stored["gradient"]).run({"x": X})["grad/x"], 6 * X)
    assert_array_equal(stored["session"].run({"x": X})["y"], 3 * X * X)
    assert stored["session"].threads == 1
    assert_array_equal(stored["onnxruntime"].run(None, {"x": X})[0], 5 * X * X)
    assert stored["onnxruntime"].get_inputs()[0].shape == [2]


if __name__ == "__main__":
    (STORED / f"{frieze.__version__}.pickle").write_bytes(pickle.dumps(things()))
