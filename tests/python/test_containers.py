"""Optionals, sequences and maps, from a feed through the ops that open them."""

import frieze
import numpy as np
import pytest
from graphs import identity, model, session

PAIR = np.array([1, 2], np.float32)

# Each trip appends its number. The body takes an optional, and gives a plain sequence.
APPEND = """g (int64 trips, optional(seq(int64)) start) => (int64[N] y) {
  all = Loop <body = b (int64 i, bool go, optional(seq(int64)) old) => (bool on, seq(int64) new) {
    on = Identity(go)
    has = OptionalHasElement(old)
    items = If <
      then_branch = t () => (seq(int64) held) {held = OptionalGetElement(old)},
      else_branch = e () => (seq(int64) empty) {empty = SequenceEmpty <dtype = 7> ()}> (has)
    new = SequenceInsert(items, i)
  }> (trips, "", start)
  y = ConcatFromSequence <axis = 0, new_axis = 1> (all)
}"""

MAYBE = """g (bool c, float[2] x) => (optional(float[2]) y, bool has) {
  y = If <
    then_branch = t () => (optional(float[2]) some) {some = Optional(x)},
    else_branch = e () => (optional(float[2]) none) {
      none = Optional <type: type_proto = float[2]> ()
    }> (c)
  has = OptionalHasElement(y)
}"""

OPEN = "g (optional(float[2]) x) => (float[2] y) {e = OptionalGetElement(x) y = Neg(e)}"


def test_a_loop_carries_an_optional():
    runner = session(APPEND)
    assert runner.run({"trips": 2})["y"].tolist() == [0, 1]
    assert runner.run({"trips": 2, "start": [np.array(7)]})["y"].tolist() == [7, 0, 1]
    assert runner.run({"trips": 0, "start": [np.array(7)]})["y"].tolist() == [7]


def test_a_branch_gives_an_optional():
    runner = session(MAYBE)
    assert runner.run({"c": False, "x": PAIR}) == {"y": None, "has": False}
    assert runner.run({"c": True, "x": PAIR})["y"].tolist() == [1, 2]


def test_an_element_has_its_declared_type():
    (y,) = model(OPEN).outputs
    assert (y.kind, y.dtype, list(y.shape)) == ("tensor", "float32", [2])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (None, "holds nothing"),
        ([PAIR], "needs an optional tensor, but gets an optional sequence"),
        (np.ones(3, np.float32), r"has shape \[3\]"),
        (np.ones(2), "has dtype float64"),
    ],
)
def test_an_optional_must_hold_what_is_declared(given, message):
    with pytest.raises(frieze.InvalidInputError, match=message):
        session(OPEN).run({"x": given})


@pytest.mark.parametrize("declared", ["seq(float[N])", "optional(seq(float[N]))"])
def test_every_item_must_have_the_declared_dtype(declared):
    with pytest.raises(frieze.InvalidInputError, match="holds a tensor of dtype float64"):
        identity(declared).run({"x": [PAIR, np.ones(2)]})


def from_map(declared, node):
    return session(f"g (map({declared}) x) => (y) {{y = ai.onnx.ml.{node} (x)}}")


WORDS = 'DictVectorizer <string_vocabulary = ["a", "c", "b"]>'


@pytest.mark.parametrize(
    ("declared", "node", "given", "row"),
    [
        ("string, float", WORDS, {"c": 8, "a": 4, "z": 1}, [4, 8, 0]),
        ("string, double", WORDS, {}, [0, 0, 0]),
        ("int64, string", "DictVectorizer <int64_vocabulary = [1, 3]>", {3: "x"}, ["", "x"]),
        ("int64, float", 'CastMap <cast_to = "TO_INT64">', {256: 1.5, -1: 2, 3: 4}, [2, 4, 1]),
        ("int64, float", 'CastMap <map_form = "SPARSE", max_map = 3>', {1: 2}, [0, 2, 0]),
    ],
)
def test_a_map_becomes_a_row(declared, node, given, row):
    assert from_map(declared, node).run({"x": given})["y"].tolist() == [row]


def test_a_map_must_have_the_right_keys():
    with pytest.raises(frieze.InvalidInputError, match="string keys, but they are int64"):
        from_map("string, float", WORDS).run({"x": {1: 2}})
