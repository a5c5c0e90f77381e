import pickle
import runpy

import frieze
import graphs
import numpy as np
import pytest

LINEAR = """g (float[N, 2] x) => (float[N, 1] y) <float[2, 1] w = {3, 4}> {
  y = MatMul(x, w)
}"""

# The weight is small, and captured by a branch.
BRANCH = """g (bool c, float[N] x) => (float[N] y) <float w = {3}> {
  y = If <then_branch = t () => (float[N] a) { a = Mul(x, w) },
          else_branch = e () => (float[N] b) { b = Mul(x, x) }> (c)
}"""

X = np.float32([[1, 2], [10, 20]])


def run(model, **inputs):
    return {name: value.tolist() for name, value in frieze.Session(model).run(inputs).items()}


def test_of_an_input_and_a_weight():
    gradient = graphs.model(LINEAR).gradient("y", ["x", "w"])
    assert [info.shape for info in gradient.outputs] == [("N", 2), (2, 1)]
    assert run(gradient, x=X) == {"grad/x": [[3, 4], [3, 4]], "grad/w": [[11], [22]]}
    assert run(gradient.select(outputs=["y"]), x=X) == {"y": [[11], [110]]}


def test_a_seed_weighs_the_sum():
    gradient = graphs.model(LINEAR).gradient("y", ["w"], seed="dy")
    assert run(gradient, x=X, dy=[[2], [-1]]) == {"grad/w": [[-8], [-16]]}


def test_a_gradient_is_a_model_like_any_other():
    first = graphs.model(graphs.ADD).gradient("product", ["a"]).with_sizes({"N": 2})
    second = pickle.loads(pickle.dumps(first.gradient("grad/a", ["b"])))
    assert run(second, a=[1, 2], b=[3, 4]) == {"grad/b": [1, 1]}


def test_a_broadcast_is_settled_at_run_time():
    gradient = graphs.model(graphs.ADD).gradient("product", ["a", "b"])
    assert run(gradient, a=[1, 2], b=[3, 4]) == {"grad/a": [3, 4], "grad/b": [1, 2]}
    assert run(gradient, a=[1, 2], b=[3]) == {"grad/a": [3, 3], "grad/b": [3]}


def test_through_the_branch_that_is_taken():
    gradient = graphs.model(BRANCH).gradient("y", ["x", "w"])
    assert run(gradient, c=True, x=[1, 5]) == {"grad/x": [3, 3], "grad/w": 6}
    assert run(gradient, c=False, x=[1, 5]) == {"grad/x": [2, 10], "grad/w": 0}


def test_a_branch_that_the_shapes_rule_out_may_hold_anything():
    model = graphs.model("""g (float[N, 2] x) => (float[N, 2] y) <int64[1] two = {2}> {
      width = Shape <start = 1> (x)
      c = Equal(width, two)
      y = If <then_branch = t () => (float[] a) { a = Mul(x, x) },
              else_branch = e () => (float[] b) { b = Det(x) }> (c)
    }""")
    assert run(model.gradient("y", ["x"]), x=X) == {"grad/x": (2 * X).tolist()}


def test_what_cannot_be_differentiated():
    with pytest.raises(frieze.UnsupportedError, match=r"\(Loop\) has no gradient"):
        graphs.model(graphs.LOOP).gradient("y", ["x"])
    listed = graphs.model("""g (float[2] x, int64 i) => (float[2] y) {
      s = SequenceConstruct(x, x)
      y = SequenceAt(s, i)
    }""")
    with pytest.raises(frieze.UnsupportedError, match=r"it does not give a tensor$"):
        listed.gradient("y", ["x"])
    with pytest.raises(frieze.InvalidInputError, match='"trips" is int64'):
        graphs.model(graphs.LOOP).gradient("y", ["trips"])
    with pytest.warns(UserWarning, match="no gradient passes"):
        gradient = graphs.model(graphs.ADD).gradient("sum", ["product"])
    assert run(gradient, a=[1], b=[2]) == {"grad/product": [0]}


def test_weights_thaw_and_freeze():
    thawed = graphs.model(LINEAR).unfreeze(["w"])
    assert [info.name for info in thawed.inputs] == ["x", "w"]
    assert run(thawed, x=X) == {"y": [[11], [110]]}
    assert run(thawed, x=X, w=[[1], [0]]) == {"y": [[1], [10]]}
    assert run(thawed.gradient("y", ["x"]), x=X) == {"grad/x": [[3, 4], [3, 4]]}

    w = np.float32([[0], [1]])
    frozen = thawed.freeze({"w": w})
    w[:] = 9
    for model in (frozen, pickle.loads(pickle.dumps(frozen)), frozen.unfreeze(["w"])):
        assert run(model, x=X) == {"y": [[2], [20]]}
    again = frozen.gradient("y", ["x"]).unfreeze(["w"])
    assert run(again, x=X, w=[[5], [6]]) == {"grad/x": [[5, 6], [5, 6]]}
    with pytest.raises(frieze.InvalidInputError, match="no input"):
        run(frozen, x=X, w=w)
    with pytest.raises(frieze.InvalidInputError, match="shape"):
        thawed.freeze({"w": X})
    with pytest.raises(frieze.InvalidInputError, match="not a weight"):
        thawed.unfreeze(["y"])


def example(name):
    return runpy.run_path(str(graphs.EXAMPLES / "python" / f"{name}.py"))[name]


def test_the_example_refits_a_layer(capsys):
    model = graphs.model("""g (float[N, 2] x) => (float[N, 2] y) <float[2, 2] w = {1, 0, 0, 1}> {
      y = MatMul(x, w)
    }""")
    x = np.float32([[1, 0], [0, 1]])
    fitted = example("refit")(model, ["w"], {"x": x}, np.array([1, 0]), rate=1)
    losses = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    assert losses == sorted(losses, reverse=True)
    assert np.argmax(run(fitted, x=x)["y"], axis=1).tolist() == [1, 0]


def test_the_example_finds_the_pixel_that_decides():
    model = graphs.model("""g (float[N, 3, H, W] x) => (float[N, 3] y) <int64[2] axes = {2, 3}> {
      y = ReduceMax <keepdims = 0> (x, axes)
    }""")
    pixels = np.zeros((2, 2, 3), np.uint8)
    pixels[1, 0, 2] = 255
    label, grey = example("saliency")(model, pixels)
    assert (label, grey.tolist()) == (2, [[0, 0], [255, 0]])
