"""Graphs and files that are odd but valid."""

import itertools
import json
import warnings

import frieze
import numpy as np
import onnx
import pytest
from graph_defs import FLOAT, INT32, node, placeholder, type_of
from graphs import ADD, proto, session
from onnx.backend.test.loader import load_model_tests
from servers import frieze_command

NAMES = ["a b", 'say "x"', "größe/名前", "it's", "back\\slash"]


@pytest.mark.parametrize("optimize", [True, False])
class TestShapes:
    def test_a_product_over_nothing_is_zeros(self, optimize):
        product = session(
            "g (float[N, K] a, float[K, M] b) => (y) {y = MatMul(a, b)}", optimize=optimize
        )
        y = product.run({"a": np.ones((2, 0), "f"), "b": np.ones((0, 3), "f")})["y"]
        assert y.tolist() == [[0] * 3] * 2

    def test_scalars(self, optimize):
        body = "{a = Transpose(x) b = ReduceMax(a) c = Relu(b) y = Mul(c, x)}"
        y = session(f"g (float x) => (y) {body}", optimize=optimize).run({"x": 3})["y"]
        assert y.shape == () and y == 9

    def test_rank_8(self, optimize):
        body = """<int64[2] axes = {1, -1}> {
          a = Transpose(x) b = Add(a, x) c = Softmax <axis = 3> (b) y = ReduceSum(c, axes)
        }"""
        x = np.random.default_rng(0).standard_normal([2, 3, 1, 2, 2, 2, 3, 2], np.float32)
        powers = np.exp(x.T + x)
        expected = (powers / powers.sum(3, keepdims=True)).sum((1, -1), keepdims=True)
        run = session(f"g (float[2, 3, A, 2, 2, B, 3, 2] x) => (y) {body}", optimize=optimize).run
        np.testing.assert_allclose(run({"x": x})["y"], expected, rtol=1e-5)

    def test_an_output_that_is_an_input_or_is_listed_twice(self, optimize):
        x = np.float32([1, 2])
        outputs = session("g (float[2] x) => (x, y, y) {y = Neg(x)}", optimize=optimize).run(
            {"x": x}
        )
        assert {name: y.tolist() for name, y in outputs.items()} == {"x": [1, 2], "y": [-1, -2]}
        assert not np.shares_memory(outputs["x"], x)

    @pytest.mark.parametrize("shape", [(), (2, 3, 1, 2, 2, 2, 3, 2)])
    def test_the_same_in_tensorflow(self, optimize, shape):
        nodes = placeholder("x", shape) + node("y", "Mul", "x", "x")
        nodes += placeholder("a", [2, 0]) + node("z", "MatMul", "a", "a", transpose_b=True)
        model = frieze.load(nodes.encode()).select(outputs=["x", "y", "y", "z"])
        x = np.random.default_rng(0).standard_normal(shape, np.float32)
        outputs = frieze.Session(model, optimize=optimize).run({"x": x, "a": np.ones((2, 0), "f")})
        expected = {"x": x, "y": x * x, "z": np.zeros((2, 2))}
        assert {k: y.tolist() for k, y in outputs.items()} == {
            k: y.tolist() for k, y in expected.items()
        }


def outcome(run, feeds):
    """The shapes of the outputs, or None for a refusal."""
    try:
        return [y.shape for y in run(feeds, timeout=20).values() if isinstance(y, np.ndarray)]
    except (frieze.InvalidInputError, frieze.UnsupportedError):
        return None


def test_empty_tensors_through_every_onnx_op():
    """Each of ONNX's tests, with one size made 0, ends alike whether it is optimised or not."""
    with warnings.catch_warnings(action="ignore"):
        tests = [test for test in load_model_tests(kind="node") if "expanded" not in test.name]
    answered = 0
    for test in tests:
        graph, values = test.model.graph, test.data_sets[0][0]
        if not values or not all(isinstance(x, np.ndarray | np.generic) for x in values):
            continue
        model = onnx.ModelProto.FromString(test.model.SerializeToString())
        for info in (*model.graph.input, *model.graph.output):
            info.type.tensor_type.ClearField("shape") if info.type.HasField("tensor_type") else None
        loaded = frieze.load(model.SerializeToString())
        try:
            sessions = [frieze.Session(loaded, optimize=optimize) for optimize in (True, False)]
        except frieze.UnsupportedError:
            continue
        for axis in range(-np.ndim(values[0]), 0):
            # Whatever agrees with the first input on that axis is emptied with it.
            rank, size = values[0].ndim, values[0].shape[axis]
            feeds = {
                info.name: np.take(x, [], axis)
                if np.ndim(x) == rank and x.shape[axis] == size
                else x
                for info, x in zip(graph.input, values, strict=False)
            }
            outcomes = [outcome(each.run, feeds) for each in sessions]
            assert outcomes[0] == outcomes[1], (test.name, axis)
            answered += outcomes[0] is not None
    assert answered > 2000


def floats(*shape):
    return np.ones(shape, "f")


def ints(*values):
    return np.int32(values)


IMAGE, MATRIX, VECTOR = floats(2, 2, 2, 2), floats(2, 2), floats(2)
WORDS, ONE = np.array(["1", "2"], object), np.int32(1)

# The inputs that TensorFlow's ops usually take, and the attributes that they usually require.
USUAL_INPUTS = [
    *([x] * count for x in (IMAGE, MATRIX, ints(1, 0), WORDS) for count in (1, 2, 3)),
    *([MATRIX > 0] * count for count in (1, 2)),
    *([x, y] for x in (IMAGE, MATRIX) for y in (VECTOR, ONE, ints(1, 0), ints(2, 2))),
    [MATRIX.astype("complex64")],
    [MATRIX > 0, ONE],
    [MATRIX > 0, MATRIX, MATRIX],
    [ONE, MATRIX],
    [MATRIX, ints([1, 0], [0, 1])],
    [MATRIX, ints([1, 0], [0, 1]), VECTOR],
    [MATRIX, ints(1, 0), ONE + 1],
    [MATRIX, ints(0, 1), ints(1, 1)],
    [MATRIX, ints(0, 0), ints(2, 2), ints(1, 1)],
    [MATRIX, MATRIX, ONE],
    [MATRIX, ONE, ONE],
    [MATRIX, floats() - 1, floats()],
    [IMAGE, VECTOR, VECTOR, VECTOR, VECTOR],
    [ints(2, 2, 2, 2), IMAGE, IMAGE],
    [floats(2, 4), VECTOR, ONE, floats(), floats()],
    [floats(2, 2, 2, 3)],
    [floats(2, 2, 2, 3), floats()],
]
USUAL_ATTRIBUTES = {
    **dict.fromkeys(["strides", "rates"], (1, 1, 1, 1)),
    **dict.fromkeys(["ksize", "ksizes"], (1, 2, 2, 1)),
    **dict.fromkeys(["block_size", "num", "num_split", "num_buckets", "num_partitions"], 2),
    **dict.fromkeys(["k", "seq_dim"], 1),
    "DstT": INT32,
    "dtype": FLOAT,
    "padding": "SAME",
}


def sessions_of(op, values):
    """An optimised one and a plain one; or neither, if the op does not take such inputs."""
    types = [type_of("string" if x.dtype == object else x.dtype.name) for x in values]
    text = "".join(node(f"x{i}", "Placeholder", dtype=dtype) for i, dtype in enumerate(types))
    text += node("y", op, *(f"x{i}" for i in range(len(values))), T=types[0], **USUAL_ATTRIBUTES)
    try:
        loaded = frieze.load(text.encode())
        sessions = [frieze.Session(loaded, optimize=optimize) for optimize in (True, False)]
        sessions[1].run({f"x{i}": x for i, x in enumerate(values)})
    except (frieze.InvalidModelError, frieze.InvalidInputError, frieze.UnsupportedError):
        return []
    return sessions


def test_empty_tensors_through_tensorflow_ops():
    """As for ONNX, but each op is tried on whichever of the usual inputs it takes."""
    ops = json.loads(frieze_command("ops", "--json").stdout)["tensorflow"]
    answered = set()
    for op, values in itertools.product(ops, USUAL_INPUTS):
        if not (sessions := sessions_of(op, values)):
            continue
        # One axis is emptied in one input, or in all that have it.
        places = range(len(values))
        for axis, chosen in itertools.product(range(-4, 0), [places, *zip(places)]):
            emptied = [i for i in chosen if values[i].ndim >= -axis]
            if not emptied:
                continue
            feeds = {
                f"x{i}": np.take(x, [], axis) if i in emptied else x for i, x in enumerate(values)
            }
            optimised, plain = (outcome(each.run, feeds) for each in sessions)
            assert optimised == plain, (op, feeds)
            if plain is not None:
                answered.add(op)
    assert len(answered) > 290


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_as_they_are(tmp_path, name):
    built = proto("g (float[1] x) => (y) {y = Neg(x)}")
    built.graph.input[0].name = built.graph.node[0].input[0] = name
    built.graph.output[0].name = built.graph.node[0].output[0] = f"{name}2"
    text = placeholder(name, [1]) + node(f"{name}2", "Neg", name)
    for content in (built.SerializeToString(), text.encode()):
        (tmp_path / "m").write_bytes(content)
        done = frieze_command("run", tmp_path / "m", "-i", f"{name}=[2]", "--json")
        (output,) = json.loads(done.stdout)["outputs"]
        assert (output["name"], output["values"]) == (f"{name}2", [-2])
        frieze_command("run", tmp_path / "m", "-i", "[2]", "--save", tmp_path / "y.npz")
        assert list(np.load(tmp_path / "y.npz")) == [f"{name}2"]


@pytest.mark.parametrize("start", ["", "\ufeff", "# a note\n\n", "\ufeff#\n \t"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", " # a note\r\n"])
def test_text_as_editors_save_it(start, ending):
    text = start + placeholder("x", [1]) + node("y", "Neg", "x")
    loaded = frieze.load(text.replace("\n", ending).encode())
    assert frieze.Session(loaded).run({"x": [2]})["y"] == -2


@pytest.mark.parametrize("name", ["model", "model.pb", "model.pbtxt", "MODEL.BIN", ".onnx"])
def test_any_extension(tmp_path, name):
    (tmp_path / name).write_bytes(proto(ADD).SerializeToString())
    assert frieze.load(tmp_path / name).check().ok


def test_files_that_are_links_into_a_cache(tmp_path):
    built = proto("g (float x) => (y) { y = Add(x, w) }")
    built.graph.initializer.append(onnx.numpy_helper.from_array(np.arange(999, dtype="f"), "w"))
    (tmp_path / "snapshot").mkdir()
    (tmp_path / "blobs").mkdir()
    onnx.save(built, tmp_path / "snapshot" / "m.onnx", save_as_external_data=True, location="data")
    for blob, name in enumerate(("m.onnx", "data")):
        (tmp_path / "snapshot" / name).rename(tmp_path / "blobs" / str(blob))
        (tmp_path / "snapshot" / name).symlink_to(f"../blobs/{blob}")
    y = frieze.Session(frieze.load(tmp_path / "snapshot" / "m.onnx")).run({"x": 1})["y"]
    assert y.tolist() == list(range(1, 1000))
