"""The proof that rows do not affect one another, held to what runs really give."""

import frieze
import numpy as np
import pytest
from frieze import _native
from graphs import model

CONSTANTS = """<
  int64[1] first = {0}, int64[1] second = {1}, int64[1] last = {-1}, int64[1] two = {2},
  int64 zero = {0}, float[4, 2] w = {1, 2, 3, 4, 5, 6, 7, 8}, float[4] gain = {1, 2, 3, 4},
  int64[2] flat = {-1, 4}, int64[3] back = {-1, 3, 4}, int64[3] swapped = {3, -1, 4},
  int64[2] wide = {-1, 12}, int64[2] halves = {-1, 6}, int64[1] far = {9999999999},
  float[2, 3, 1] filter = {1, 2, 3, 4, 5, 6}, int64[6] before = {1, 0, 0, -1, 0, 0},
  int64[6] after = {0, 1, 0, 0, 0, 2}
>"""

APART = [
    "y = Relu(x)",
    "y = MatMul(x, w)",
    "y = Conv(x, filter)",
    "y = Softmax(x)",
    "y = LayerNormalization(x, gain)",
    "y = ReduceMax(x, second)",
    "y = CumSum(x, second)",
    "y = Pad(x, after)",
    "y = Gather <axis = 1> (x, zero)",
    "y = Slice(x, first, two, last)",
    "y = Concat <axis = 1> (x, x)",
    "y = Reshape(x, wide)",
    "y = ArgMax <axis = 2> (x)",
    "a = Reshape(x, flat) b = Softmax(a) y = Reshape(b, back)",
    "a = Transpose <perm = [1, 0, 2]> (x) b = MatMul(a, w) y = Transpose <perm = [1, 0, 2]> (b)",
    "a = Transpose <perm = [0, 2, 1]> (x) y = MatMul(x, a)",
    "s = Shape(x) a = Expand(gain, s) y = Add(x, a)",
]

TOGETHER = [
    "y = Softmax <axis = 0> (x)",
    "y = CumSum(x, zero)",
    "y = LayerNormalization <axis = 0> (x, gain)",
    "a = ReduceMean(x, first) y = Sub(x, a)",
    "a = ReduceMax(x) y = Div(x, a)",
    "a = Gather(x, zero) y = Add(x, a)",
    "y = Pad(x, before)",
    "lowest = Neg(far) y = Slice(x, last, lowest, first, last)",
    "y, scale, point = DynamicQuantizeLinear(x)",
    "a = Reshape(x, swapped) y = Transpose <perm = [1, 0, 2]> (a)",
    "a = Transpose <perm = [1, 0, 2]> (x) y = Reshape(a, back)",
    "a = Reshape(x, wide) b = Transpose(a) c = MatMul(b, a) y = MatMul(a, c)",
    "s = Shape <end = 1> (x) n = Cast <to = 1> (s) y = Div(x, n)",
    "n = Size(x) f = Cast <to = 1> (n) y = Add(x, f)",
    "s = Shape <end = 1> (x) y, i = TopK <axis = 0> (x, s)",
    "a = Reshape(x, wide) y = Trilu(a)",
    "a = Reshape(x, wide) b = EyeLike(a) y = Add(a, b)",
    """n = Shape <end = 1> (x) s = Concat <axis = 0> (second, n) a = Reshape(x, wide)
       b = Resize <mode = "linear"> (a, , , s) y = Transpose(b)""",
    "y = RandomUniformLike(x)",
]

NO_ROW_FOR_EACH = [
    "y = Reshape(x, halves)",
    "y = Concat <axis = 0> (x, x)",
    "y = Transpose <perm = [1, 0, 2]> (x)",
    "y = Shape(x)",
    "y = NonZero(x)",
]


def of(body):
    return model(f"g (float[N, 3, 4] x) => (y) {CONSTANTS} {{ {body} }}")


def is_proved(of_model, *shapes):
    return _native.RowProof(of_model._handle).covers(shapes)


def apart_and_joined(of_model):
    session = frieze.Session(of_model)
    x = np.random.default_rng(0).standard_normal((5, 3, 4), dtype=np.float32)
    apart = [session.run({"x": part})["y"] for part in (x[:2], x[2:])]
    return np.concatenate(apart), session.run({"x": x})["y"]


@pytest.mark.parametrize("body", APART)
def test_rows_that_are_apart_are_proved_so(body):
    assert is_proved(of(body), (5, 3, 4))
    np.testing.assert_allclose(*apart_and_joined(of(body)), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("body", TOGETHER)
def test_rows_that_mix_are_not(body):
    assert not np.allclose(*apart_and_joined(of(body)))
    assert not is_proved(of(body), (5, 3, 4))


@pytest.mark.parametrize("body", NO_ROW_FOR_EACH)
def test_each_output_needs_a_row_for_each_row(body):
    assert not is_proved(of(body), (5, 3, 4))


def test_inputs_must_have_one_first_size():
    added = model("g (float[A, 2] a, float[B, 2] b) => (y) { y = Add(a, b) }")
    assert is_proved(added, (3, 2), (3, 2))
    assert not is_proved(added, (3, 2), (1, 2))
    assert not is_proved(added, (0, 2), (0, 2))


def test_a_slice_of_the_rows_is_not_proved_beyond_its_end():
    assert not is_proved(of("y = Slice(x, first, two, first)"), (5, 3, 4))


def test_a_check_on_the_count_of_rows_is_not_hidden_by_a_batch():
    nodes = """
      node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } }
             attr { key: 'shape' value { shape { dim { size: -1 } } } } }
      node { name: 'n' op: 'Size' input: 'x' }
      node { name: 'f' op: 'Cast' input: 'n' attr { key: 'DstT' value { type: DT_FLOAT } } }
      node { name: 'log' op: 'Log' input: 'f' }
      node { name: 'many' op: 'Cast' input: 'log' attr { key: 'DstT' value { type: DT_BOOL } } }
      node { name: 'check' op: 'Assert' input: 'many' }
      node { name: 'y' op: 'Neg' input: 'x' input: '^check' }"""
    checked = frieze.load(nodes.encode())
    assert frieze.Session(checked).run({"x": [1, 2]})["y"].tolist() == [-1, -2]
    assert not is_proved(checked, (2,))
