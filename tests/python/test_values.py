"""What goes into a run, and what comes out."""

import array
import gc
import sys
import tracemalloc
from types import MappingProxyType

import frieze
import ml_dtypes
import numpy as np
import pytest
from graphs import ADD, identity, session
from numpy.testing import assert_array_equal

ONNX_NAMES = {"float32": "float", "float64": "double"}
GRID = np.arange(12, dtype=np.float32).reshape(3, 4)


class Exporter:
    """Speaks DLPack, and nothing else."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def read_only(values):
    copy = values.copy()
    copy.flags.writeable = False
    return copy


def unaligned(values):
    return np.frombuffer(b"." + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


@pytest.mark.parametrize(
    "dtype",
    [
        *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
        *("float16", "float32", "float64", "complex64", "complex128"),
        *(np.longlong, ml_dtypes.bfloat16),
    ],
)
def test_each_dtype_comes_back(dtype):
    x = np.array([0, 1, 100]).astype(dtype)
    runner = identity(f"{ONNX_NAMES.get(x.dtype.name, x.dtype.name)}[N]")
    assert runner.inputs[0].dtype == x.dtype.name
    for given in (x, x.tolist(), x[:0], x[::-1]):
        assert_array_equal(runner.run({"x": given})["y"], np.array(given, x.dtype), strict=True)


@pytest.mark.parametrize(
    ("onnx_name", "dtype"),
    [
        ("float8e4m3fn", ml_dtypes.float8_e4m3fn),
        ("float8e5m2", ml_dtypes.float8_e5m2),
        ("float4e2m1", ml_dtypes.float4_e2m1fn),
        ("int4", ml_dtypes.int4),
    ],
)
def test_a_narrow_dtype_comes_back(onnx_name, dtype):
    x = np.array([0, 1, -6]).astype(dtype)
    for given in (x, [0, 1, -6]):
        y = identity(f"{onnx_name}[N]").run({"x": given})["y"]
        assert (y.dtype, y.tobytes()) == (x.dtype, x.tobytes())


@pytest.mark.parametrize(
    "given",
    [
        read_only(GRID),
        np.asfortranarray(GRID),
        np.repeat(GRID, 2, axis=1)[:, ::2],
        GRID[::-1].copy()[::-1],
        unaligned(GRID),
        GRID.astype(GRID.dtype.newbyteorder()),
        GRID.view(np.recarray),
        GRID.tolist(),
        tuple(GRID.astype(int).tolist()),
        list(GRID),
        memoryview(GRID),
        Exporter(GRID),
        Exporter(np.asfortranarray(GRID)),
    ],
)
def test_any_form_of_a_matrix(given):
    assert_array_equal(identity("float[H, W]").run({"x": given})["y"], GRID, strict=True)


def test_broadcast_array_and_buffer():
    runner = identity("float[N]")
    assert runner.run({"x": np.broadcast_to(np.float32(2), 3)})["y"].tolist() == [2, 2, 2]
    assert runner.run({"x": array.array("f", [1, 2])})["y"].tolist() == [1, 2]


@pytest.mark.parametrize("given", [np.array(7), np.int64(7), 7, 7.0, np.array(7, ">i8")])
def test_any_form_of_a_scalar(given):
    y = identity("int64").run({"x": given})["y"]
    assert (type(y), y.shape, y.dtype, y) == (np.ndarray, (), np.int64, 7)


@pytest.mark.parametrize(
    ("declared", "given"),
    [("uint64[N]", [2**63 + 1, 1]), ("uint64[N]", [2**64 - 1, 0]), ("int64[N]", [2**53 + 1, 1.0])],
)
def test_large_integers_keep_every_bit(declared, given):
    assert identity(declared).run({"x": given})["y"].tolist() == given


@pytest.mark.parametrize("wrap", [np.asarray, Exporter])
def test_any_byte_but_zero_is_true(wrap):
    runner = session("g (bool[N] x) => (float[N] y) {y = Cast <to = 1> (x)}")
    mask = np.array([0, 1, 2, 255], np.uint8).view(bool)
    assert runner.run({"x": wrap(mask)})["y"].tolist() == [0, 1, 1, 1]


def test_torch_tensors():
    torch = pytest.importorskip("torch")
    matrix = torch.arange(6).reshape(2, 3).T
    for name, dtype in [("float", torch.float32), ("bfloat16", torch.bfloat16)]:
        y = identity(f"{name}[H, W]").run({"x": matrix.to(dtype)})["y"]
        assert y.tolist() == [[0, 3], [1, 4], [2, 5]]
    with pytest.raises(frieze.InvalidInputError, match="detach"):
        identity("float[N]").run({"x": torch.ones(2, requires_grad=True)})


@pytest.mark.parametrize(
    ("declared", "given", "words"),
    [
        ("float[N]", np.zeros(2), "has dtype float64, but the model wants float32"),
        ("float", np.float64(1), "has dtype float64"),
        ("float[N]", np.zeros(2, "datetime64[s]"), "datetime64"),
        ("float[N]", np.zeros(2, "f4,f4"), "which no model takes"),
        ("float[N]", np.zeros(2, np.longdouble), "which no model takes"),
        ("float[N]", np.zeros((2, 2), np.float32), "has shape"),
        ("float[N]", [[1], [2, 3]], "inhomogeneous"),
        ("float[N]", ["1"], "float32 cannot hold"),
        ("float[N]", [1j], "float32 cannot hold"),
        ("float[N]", [None], "float32 cannot hold"),
        ("float[N]", None, "NoneType is not a tensor"),
        ("float[N]", object(), "object is not a tensor"),
        ("float[N]", {1: 2.0}, "kind map"),
        ("int64[N]", [1.5], "int64 cannot hold 1.5"),
        ("int64[N]", [float("nan")], "int64 cannot hold nan"),
        ("int64[N]", [2**63], "int64 cannot hold"),
        ("int64[N]", [2**70], "int64 cannot hold"),
        ("uint8[N]", [1, -1], "uint8 cannot hold -1"),
        ("bool[N]", [2], "bool cannot hold 2"),
        ("string[N]", ["a", 1], "neither valid text nor bytes"),
        ("string[N]", ["\ud800"], "neither valid text nor bytes"),
        ("seq(float[N])", np.zeros(2, np.float32), "wants kind sequence"),
    ],
)
def test_what_does_not_fit_is_refused(declared, given, words):
    with pytest.raises(frieze.InvalidInputError, match=f'input "x".*{words}'):
        identity(declared).run({"x": given})


def test_names():
    runner = session(ADD)
    assert runner.run(MappingProxyType({"a": [1], "b": [2]}))["sum"] == 3
    for inputs, words in [
        ({"a": [1]}, 'no value is given for input "b"'),
        ({"a": [1], "b": [1], "c": [1]}, 'no input "c"'),
        ({"a": [1], "\udcff": [1]}, "no input"),
        ({0: [1]}, "name is a str"),
        ([[1], [2]], "as a dict"),
    ]:
        with pytest.raises(frieze.InvalidInputError, match=words):
            runner.run(inputs)


@pytest.mark.parametrize(
    "given",
    [
        ["a", "", "é"],
        [b"a", b"", "é".encode()],
        np.array(["a", "", "é"]),
        np.array(["a", "", "é"], ">U1"),
        np.array([b"a", b"", "é".encode()]),
        np.array(["é", "", "a"], object)[::-1],
        np.array(["a", "", "é"], np.dtypes.StringDType()),
    ],
)
def test_any_form_of_strings(given):
    y = identity("string[N]").run({"x": given})["y"]
    assert (y.dtype, y.tolist()) == (object, ["a", "", "é"])


@pytest.mark.parametrize("given", ["text", "ends in NUL\0", b"\xff\0"])
def test_a_scalar_string_keeps_every_byte(given):
    assert identity("string").run({"x": given})["y"].item() == given


def test_sequences():
    runner = identity("seq(float[N])")
    y = runner.run({"x": [np.ones(1, np.float32), [2, 3]]})["y"]
    assert [(item.dtype, item.tolist()) for item in y] == [("float32", [1]), ("float32", [2, 3])]
    assert runner.run({"x": []}) == {"y": []}


def test_an_optional_that_no_output_needs():
    runner = session("g (float x, optional(float) spare) => (float y) {y = Neg(x)}")
    assert runner.run({"x": 1, "spare": None}) == {"y": -1}
    with pytest.raises(frieze.InvalidInputError, match='no input "spar"'):
        runner.run({"x": 1, "spar": None})


def test_optionals():
    runner = identity("optional(float[N])")
    assert runner.run({"x": None}) == runner.run({}) == {"y": None}
    assert runner.run({"x": np.ones(2, np.float32)})["y"].tolist() == [1, 1]
    assert runner.run({"x": [1, 2]})["y"].tolist() == [1, 2]
    y = identity("optional(seq(float[N]))").run({"x": [np.ones(2, np.float32)]})["y"]
    assert [item.tolist() for item in y] == [[1, 1]]


@pytest.mark.parametrize(
    ("declared", "given"),
    [
        ("map(string, float)", {"a": 2.5, "b": -1}),
        ("map(int64, string)", {5: "five"}),
        ("map(int64, float)", {}),
        ("seq(map(int64, float))", [{5: 1.0}, {5: 2.0, 6: 3.0}]),
    ],
)
def test_maps(declared, given):
    assert identity(declared).run({"x": given}) == {"y": given}


@pytest.mark.parametrize("wrap", [lambda x: x, read_only, Exporter])
def test_nothing_large_is_copied(wrap):
    x = wrap(np.ones(1 << 20, np.float32))
    runner = session(ADD)
    tracemalloc.start()  # It sees what NumPy allocates.
    try:
        outputs = runner.run({"a": x, "b": x})
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1 << 20
    assert outputs["sum"][-1] == 2


def test_outputs_are_the_callers_own():
    runner = session("""g (float[2] x) => (float[2] same, float[2] fixed, float[2] again) {
      same = Identity(x)
      fixed = Constant <value = float[2] {1, 2}> ()
      again = Identity(fixed)
    }""")
    x = np.float32([3, 4])
    first = runner.run({"x": x})
    for index, y in enumerate(first.values()):
        y[:] = index
    second = runner.run({"x": x})
    del runner
    gc.collect()
    assert [y.tolist() for y in first.values()] == [[0, 0], [1, 1], [2, 2]]
    assert [y.tolist() for y in second.values()] == [[3, 4], [1, 2], [1, 2]]


def test_runs_keep_no_references():
    runner, x, buffer = session(ADD), np.ones(4, np.float32), np.empty(8, np.float32)
    before = [sys.getrefcount(thing) for thing in (x, buffer)]
    runner.run({"a": x, "b": x[::-1]}, out={"sum": buffer})
    with pytest.raises(frieze.InvalidInputError):
        runner.run({"a": x}, out={"sum": buffer})
    gc.collect()
    assert [sys.getrefcount(thing) for thing in (x, buffer)] == before


def test_out():
    runner = session(ADD)
    a, larger = np.float32([1, 2]), np.full(3, -1, np.float32)
    outputs = runner.run({"a": a, "b": [3, 4]}, out={"sum": a, "product": larger})
    assert outputs["sum"] is a
    assert outputs["product"].base is larger
    assert (a.tolist(), outputs["product"].tolist(), larger[2]) == ([4, 6], [3, 8], -1)


@pytest.mark.parametrize(
    ("buffer", "words"),
    [
        (np.zeros(1, np.float32), "has room for 1"),
        (np.zeros(2), "holds float64"),
        (read_only(np.zeros(2, np.float32)), "writable"),
        (np.zeros(4, np.float32)[::2], "contiguous"),
        (np.zeros(2, np.dtype("f4").newbyteorder()), "byte order"),
        ([0, 0], "NumPy array"),
    ],
)
def test_an_unfit_out_is_refused(buffer, words):
    with pytest.raises(frieze.InvalidInputError, match=words):
        session(ADD).run({"a": [1, 2], "b": [3, 4]}, out={"sum": buffer})
