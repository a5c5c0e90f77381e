"""Each op of the builder against NumPy: as it is built, and as ONNX Runtime reads it once saved."""

import operator
import pickle

import frieze
import graphs
import numpy as np
import pytest
from frieze import graph

A = np.float32([[1, 5, 5], [4, 2, 0.5]])
B = np.float32([4, 5, 0.25])

OPERATORS = ["add", "sub", "mul", "truediv", "pow", "matmul", "eq", "ne", "lt", "le", "gt", "ge"]
UNARIES = ["sin", "cos", "tanh", "exp", "log", "sqrt"]
AXES = [(None, None), ([], ()), (1, 1), ([-1, 0], (0, 1)), ([True, False], 0), ([False] * 2, ())]


@pytest.fixture
def agrees(tmp_path):
    def check(formula, wanted, a=A, b=B):
        g = graph.Builder()
        y = formula(g.input("a", a.dtype, ["N", *a.shape[1:]]), g.variable("b", b))
        model, wanted = g.build({"y": y}), np.asarray(wanted)
        assert (y.dtype, len(y.shape)) == (wanted.dtype.name, wanted.ndim)
        model.save(tmp_path / "built.onnx")
        needed = {"a": a} if any(info.name == "a" for info in model.inputs) else {}
        for found in (
            frieze.Session(model).run({"a": a}),
            frieze.Session(pickle.loads(pickle.dumps(model)), optimize=False).run({"a": a}),
            graphs.run_by_peer(tmp_path / "built.onnx", needed),
        ):
            np.testing.assert_allclose(found["y"], wanted, rtol=1e-5, atol=1e-6, strict=True)

    return check


@pytest.mark.parametrize("name", OPERATORS)
def test_operators(agrees, name):
    apply = getattr(operator, name)
    agrees(apply, apply(A, B))
    agrees(lambda a, _: apply(a, B), apply(A, B))
    if name != "matmul":
        agrees(lambda a, _: apply(2, a), apply(2, A))
        agrees(lambda a, _: apply(B, a), apply(B, A))


@pytest.mark.parametrize("name", UNARIES)
def test_functions(agrees, name):
    agrees(lambda a, _: getattr(graph, name)(a), getattr(np, name)(A))


def test_choices_and_rearrangements(agrees):
    agrees(graph.maximum, np.maximum(A, B))
    agrees(lambda a, _: graph.minimum(3, -a), np.minimum(3, -A))
    agrees(lambda a, b: graph.where(a > b, a, 0), np.where(A > B, A, 0))
    agrees(lambda a, b: graph.where(a > b, 1, 0.5), np.where(A > B, 1, np.float32(0.5)))
    agrees(lambda a, _: a.reshape([3, -1]).transpose(), A.reshape(3, -1).T)
    agrees(lambda a, _: a.astype(np.int32) / 2, A.astype(np.int32) / 2)
    agrees(lambda a, _: a.astype("int64").mean(), A.astype(np.int64).mean())


@pytest.mark.parametrize("name", ["max", "min", "sum", "prod", "mean"])
@pytest.mark.parametrize("keep", [False, True])
def test_reductions(agrees, name, keep):
    for ours, numpys in AXES:
        reduce = operator.methodcaller(name, ours, keep_dims=keep)
        agrees(lambda a, _, reduce=reduce: reduce(a), getattr(A, name)(numpys, keepdims=keep))


def test_the_first_of_equals_comes_first(agrees):
    agrees(lambda a, _: a.argmax(1), [1, 0])
    agrees(lambda a, _: (-a).argmin(-1, keep_dims=True), [[1], [0]])
    agrees(lambda a, _: a.argsort(), [[0, 1, 2], [2, 1, 0]])
    agrees(lambda a, _: a.argsort(descending=True), [[1, 2, 0], [0, 1, 2]])
    many = np.random.default_rng(0).integers(0, 4, (300, 2))
    agrees(lambda a, _: a.argsort(0), many.argsort(0, kind="stable"), a=many)
    agrees(lambda a, _: a.argsort(0, descending=True), (-many).argsort(0, kind="stable"), a=many)


def test_whole_tensors_are_equal_only_in_one_shape(agrees):
    agrees(graph.all_equal, True, b=A)
    for other in (A + np.float32([0, 0, 1]), A[:1], A[0], A.T):
        agrees(graph.all_equal, False, b=other)
    agrees(graph.all_equal, False, a=np.ones((1, 3), np.float32), b=np.ones((2, 3), np.float32))


def test_gradients_are_tensors_of_the_graph(agrees):
    agrees(lambda a, b: graph.gradient((a @ b) ** 2, b), 2 * (A @ B) @ A)
    agrees(lambda a, _: graph.gradient(a.max(1), a), np.float32([[0, 0.5, 0.5], [1, 0, 0]]))
    agrees(lambda a, _: graph.gradient(a.prod(0).mean(), a), A[::-1] / 3)
    agrees(lambda a, _: graph.gradient(graph.gradient(graph.sin(a), a), a), -np.sin(A))
    agrees(lambda a, b: graph.gradient(a * b, a), A, a=A[:2], b=A)
    agrees(lambda a, b: graph.gradient(a * b, a), A.sum(0, keepdims=True), a=A[:1], b=A)
    with pytest.warns(UserWarning, match="no gradient reaches"):
        agrees(graph.gradient, B * 0)


def test_a_variable_may_be_fed_or_frozen():
    g = graph.Builder()
    model = g.build({"y": g.variable("w", [1.0, 2.0]) * 2})
    assert frieze.Session(model).run({})["y"].tolist() == [2, 4]
    assert frieze.Session(model).run({"w": [5, 6]})["y"].tolist() == [10, 12]
    assert frieze.Session(model.gradient("y", ["w"])).run({})["grad/w"].tolist() == [2, 2]
    assert model.freeze({"w": [0, 1]}).inputs == ()


def test_a_fault_is_raised_where_it_is_made_and_leaves_the_graph_whole():
    g = graph.Builder()
    x, ids = g.input("x", "float32", ["N", 3]), g.input("ids", "int64", [3])
    faults = {
        "3 and 4": lambda: x @ np.ones((4, 2), np.float32),
        "float32.*int64|int64.*float32": lambda: x + ids,
        "cannot hold": lambda: ids * 0.5,
        "Sin cannot take int64": lambda: graph.sin(ids),
        "out of range": lambda: x.sum(2),
        "mask of 2": lambda: x.sum([True]),
        "already has": lambda: g.variable("x", 1.0),
        "different graphs": lambda: x + graph.Builder().constant(1.0),
        "constant": lambda: graph.gradient(x, g.constant(1.0)),
        "needs floats": lambda: graph.gradient(x, ids),
        "no dtype": lambda: x.astype("real"),
    }
    for message, fault in faults.items():
        with pytest.raises(frieze.InvalidInputError, match=message):
            fault()
    with pytest.raises(TypeError, match="no value"):
        bool(x > 0)
    assert [info.shape for info in g.build({"y": x.sum(1)}).outputs] == [("N",)]
