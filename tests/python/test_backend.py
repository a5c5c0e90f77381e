"""frieze.backend."""

import frieze
import numpy as np
import onnx
import pytest
from frieze import backend
from graphs import proto
from numpy.testing import assert_array_equal

A, B = np.array([5, 7], np.float32), np.array([1, 2], np.float32)


MODEL = proto("""
g (float[2] a, float[2] k, float[1] unused, float[2] b) => (float[2] less, float[2] scaled)
  <float[2] k = {10, 10}> {
  less = Sub(a, b)
  scaled = Mul(a, k)
}""")
LACKING = proto("g (float[2] x) => (float[2] y) { y = my.Mystery(x) }")


@pytest.mark.parametrize("inputs", [[A, A[:1], B], (A, A[:1], B), {"b": B, "a": A}])
def test_takes_inputs_by_position_or_name_and_gives_outputs_by_both(inputs):
    outputs = backend.prepare(MODEL, "CPU", threads=1, rtol=1e-3).run(inputs)
    assert_array_equal(outputs, [[4, 5], [50, 70]])
    assert outputs["scaled"] is outputs[1]


def test_takes_one_array_alone():
    model = proto("g (float[2] x) => (float[2] y) { y = Neg(x) }")
    assert_array_equal(backend.run_model(model, A).y, -A, strict=True)


def test_refuses_wrong_inputs():
    prepared = backend.prepare(MODEL)
    with pytest.raises(frieze.InvalidInputError, match="number of values is 1"):
        prepared.run([A])
    with pytest.raises(frieze.InvalidInputError, match="initializers"):
        prepared.run({"a": A, "b": B, "k": B})
    with pytest.raises(frieze.InvalidInputError, match="float64"):
        prepared.run({"a": A, "b": B.astype(float)})


def test_says_what_it_supports():
    devices = ["CPU", "CPU:0", "CUDA"]
    assert [backend.supports_device(device) for device in devices] == [True, True, False]
    assert backend.is_compatible(MODEL)
    assert not backend.is_compatible(MODEL, "CUDA")
    assert not backend.is_compatible(LACKING)
    with pytest.raises(frieze.UnsupportedError, match="Mystery"):
        backend.prepare(LACKING)


def test_runs_a_node_with_an_input_left_out():
    clip = onnx.helper.make_node("Clip", ["x", "", "most"], ["y"])
    assert backend.run_node(clip, [A, np.float32(6)])[0].tolist() == [5, 6]


def test_runs_a_node_at_an_older_opset():
    clip = onnx.helper.make_node("Clip", ["x"], ["y"], max=6.0)
    assert backend.run_node(clip, [A], opset_version=6)[0].tolist() == [5, 6]


def test_runs_a_node_on_a_sequence():
    join = onnx.helper.make_node("ConcatFromSequence", ["items"], ["y"], axis=0)
    assert backend.run_node(join, [[A, B]])[0].tolist() == [5, 7, 1, 2]
