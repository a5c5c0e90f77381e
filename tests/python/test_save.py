import frieze
import graphs
import numpy as np
import onnx
import pytest

TWO_LAYERS = """g (float[N, 2] x) => (float[N, 1] y) <float[2, 2] v = {1, 0, 0, 2}> {
  w = Constant <value = float[2, 1] {3, 4}> ()
  hidden = MatMul(x, v)
  active = Softplus(hidden)
  y = MatMul(active, w)
}"""

X = np.float32([[1, 2], [3, -4]])


def both(model, path, inputs):
    model.save(path)
    ours = frieze.Session(model).run(inputs)
    again = frieze.Session(frieze.load(path).select(inputs=inputs))
    for found in (again.run(inputs), graphs.run_by_peer(path, inputs)):
        assert found.keys() == ours.keys()
        for name, value in ours.items():
            np.testing.assert_allclose(found[name], value, rtol=1e-5)
    return ours


def test_new_weights_replace_an_initializer_and_a_constant_node(tmp_path):
    thawed = graphs.model(TWO_LAYERS).unfreeze(["v", "w"])
    refitted = thawed.freeze({"v": [[0, 1], [1, 0]], "w": [[1], [0]]})
    found = both(refitted, tmp_path / "m.onnx", {"x": X})
    np.testing.assert_allclose(found["y"], np.log1p(np.exp(X[:, 1:])), rtol=1e-5)
    both(thawed, tmp_path / "m.onnx", {"x": X})
    both(thawed, tmp_path / "m.onnx", {"x": X, "w": np.float32([[7], [8]])})


def test_only_the_selected_part_is_saved(tmp_path):
    part = graphs.model(TWO_LAYERS).select(inputs=["hidden"], outputs=["active"])
    both(part, tmp_path / "m.onnx", {"hidden": X})
    assert [node.op_type for node in onnx.load(tmp_path / "m.onnx").graph.node] == ["Softplus"]


def test_external_data_is_shared_or_taken_in(tmp_path):
    graphs.model(TWO_LAYERS).unfreeze(["v"]).freeze({"v": X}).save(tmp_path / "m.onnx")
    proto = onnx.load(tmp_path / "m.onnx")
    onnx.save(
        proto, tmp_path / "m.onnx", save_as_external_data=True, location="d", size_threshold=0
    )
    model = frieze.load(tmp_path / "m.onnx")
    (tmp_path / "far").mkdir()
    for path, is_external in ((tmp_path / "near.onnx", True), (tmp_path / "far/m.onnx", False)):
        both(model, path, {"x": X})
        (weight,) = onnx.load(path, load_external_data=False).graph.initializer
        assert bool(weight.external_data) == is_external
    with pytest.raises(frieze.InvalidInputError, match="holds the weights"):
        model.save(tmp_path / "d")


def test_a_gradient_is_saved_unless_it_has_an_op_that_cannot_be_written(tmp_path):
    both(
        graphs.model(graphs.ADD).gradient("product", ["a"]),
        tmp_path / "g.onnx",
        {"a": X[0], "b": X[1]},
    )
    with pytest.raises(frieze.UnsupportedError, match=r"\(Softplus\) cannot be written"):
        graphs.model(TWO_LAYERS).gradient("y", ["w"]).save(tmp_path / "refused.onnx")
    assert [path.name for path in tmp_path.iterdir()] == ["g.onnx"]
