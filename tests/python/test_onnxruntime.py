"""frieze.onnxruntime. A test that takes `ort` also runs on the real one, if it is installed."""

import importlib
import os
import pickle
import queue
from concurrent.futures import ThreadPoolExecutor

import frieze.onnxruntime as ours
import numpy as np
import onnx
import pytest
from graphs import proto
from numpy.testing import assert_array_equal

AFFINE = """
affine (float[N, 3] x, int64[?] unused, float[3] w) => (float[A, ?] y, float[] z, float[?, ?] twice)
  <float[3] w = {1, 2, 3}, float[3] k = {10, 10, 10}> {
  t = Add(x, w)
  y = Add(t, k)
  z = Neg(x)
  twice = Concat<axis = 0>(x, x)
}"""
X = np.ones((2, 3), np.float32)
FEED = {"x": X, "unused": np.zeros(1, np.int64)}
Y = np.array([[12, 13, 14]] * 2, np.float32)


@pytest.fixture(params=["frieze.onnxruntime", "onnxruntime"])
def ort(request):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    return pytest.importorskip(request.param)


@pytest.fixture
def errors(ort):
    return importlib.import_module(f"{ort.__name__}.capi.onnxruntime_pybind11_state")


def start(ort, graph=AFFINE, *arguments, **options):
    return ort.InferenceSession(proto(graph).SerializeToString(), *arguments, **options)


def identity(ort, kind):
    return start(ort, f"g ({kind} x) => ({kind} y) {{ y = Identity(x) }}")


def described(args):
    return [(arg.name, arg.type, arg.shape) for arg in args]


# ---- Loading.


def test_loads_from_a_path_and_outlives_the_file(ort, tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(proto(AFFINE), path)
    sessions = [ort.InferenceSession(path), ort.InferenceSession(str(path))]
    path.unlink()
    for session in sessions:
        assert session._model_path == str(path)
        assert_array_equal(session.run(["y"], FEED)[0], Y, strict=True)
        assert session.get_outputs()[1].shape == ["N", 3]


def test_finds_external_data_beside_a_path_or_in_a_named_folder(ort, tmp_path):
    model = proto("g (float[3] x) => (float[3] y) { y = Add(x, k) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(Y[0], "k"))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, size_threshold=0)
    options = ort.SessionOptions()
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(tmp_path)
    )
    from_path = ort.InferenceSession(tmp_path / "m.onnx")
    from_bytes = ort.InferenceSession((tmp_path / "m.onnx").read_bytes(), options)
    for session in from_path, from_bytes:
        assert session.run(None, {"x": X[0]})[0].tolist() == [13, 14, 15]


def test_refuses_what_is_no_model(ort, errors, tmp_path):
    with pytest.raises(errors.NoSuchFile, match=r"absent\.onnx"):
        ort.InferenceSession(tmp_path / "absent.onnx")
    (tmp_path / "text.onnx").write_text("hello there")
    cut_short = proto(AFFINE).SerializeToString()[:60]
    for source in tmp_path / "text.onnx", tmp_path, b"hello there", cut_short:
        with pytest.raises(errors.InvalidProtobuf):
            ort.InferenceSession(source)
    with pytest.raises(TypeError, match="int"):
        ort.InferenceSession(3)


def test_refuses_a_graph_with_a_conflict(ort, errors):
    with pytest.raises(errors.Fail, match="Add"):
        start(ort, "g (float[2] a, float[3] b) => (float[2] y) { y = Add(a, b) }")


def test_names_an_op_that_is_lacking():
    with pytest.raises(ours.capi.onnxruntime_pybind11_state.NotImplemented, match="Mystery"):
        start(ours, "g (float[2] x) => (float[2] y) { y = my.Mystery(x) }")


def test_sends_a_tensorflow_graph_elsewhere():
    graph = b'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }'
    refusal = ours.capi.onnxruntime_pybind11_state.InvalidProtobuf
    with pytest.raises(refusal, match=r"frieze\.Session"):
        ours.InferenceSession(graph)


# ---- What a session tells of its model.


def test_describes_inputs_and_outputs(ort):
    session = start(ort)
    assert described(session.get_inputs()) == [
        ("x", "tensor(float)", ["N", 3]),
        ("unused", "tensor(int64)", [None]),
    ]
    assert described(session.get_overridable_initializers()) == [("w", "tensor(float)", [3])]
    assert described(session.get_outputs()) == [
        ("y", "tensor(float)", ["A", 3]),
        ("z", "tensor(float)", ["N", 3]),
        ("twice", "tensor(float)", [None, 3]),
    ]
    assert str(session.get_inputs()[0]) == "NodeArg(name='x', type='tensor(float)', shape=['N', 3])"


@pytest.mark.parametrize(
    ("given", "declared", "shown"),
    [("[2, N]", "[B, C]", [2, "C"]), ("[2]", "[5]", [None]), ("[N]", "[5]", [5]), ("", "", [])],
)
def test_merges_an_outputs_declared_shape_with_what_is_inferred(ort, given, declared, shown):
    session = start(ort, f"g (float{given} x) => (float{declared} y) {{ y = Relu(x) }}")
    assert session.get_outputs()[0].shape == shown


def test_infers_the_type_of_an_output_that_declares_none(ort):
    model = proto(AFFINE)
    model.graph.output.append(onnx.helper.make_empty_tensor_value_info("t"))
    session = ort.InferenceSession(model.SerializeToString())
    assert described(session.get_outputs())[-1] == ("t", "tensor(float)", ["N", 3])


def test_gives_metadata(ort):
    model = proto(AFFINE)
    model.producer_name, model.domain, model.doc_string = "maker", "org.example", "of the model"
    model.model_version, model.graph.doc_string = 7, "of the graph"
    properties = {"character": "a\né\n東", "domain": "clashes", "empty": ""}
    onnx.helper.set_model_props(model, properties)
    meta = ort.InferenceSession(model.SerializeToString()).get_modelmeta()
    assert (meta.producer_name, meta.domain, meta.version) == ("maker", "org.example", 7)
    assert (meta.description, meta.graph_description) == ("of the model", "of the graph")
    assert (meta.graph_name, meta.custom_metadata_map) == ("affine", properties)


# ---- Running.


def test_returns_the_outputs_asked_for_in_order(ort):
    session = start(ort)
    assert len(session.run(None, FEED)) == len(session.run([], FEED)) == 3
    z, y, again = session.run(("z", "y", "z"), FEED)
    assert_array_equal(y, Y, strict=True)
    assert_array_equal(z, -X)
    assert_array_equal(again, -X)
    assert y.flags.writeable


def test_takes_lists_views_and_ort_values(ort):
    session = start(ort)
    read_only = np.broadcast_to(np.float32(1), (2, 3))
    for x in [[1, 1, 1]] * 2, list(X), read_only, X.T.copy().T, ort.OrtValue.ortvalue_from_numpy(X):
        assert_array_equal(session.run(["y"], {"x": x, "unused": [0]})[0], Y, strict=True)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("int64", np.array(16000)),
        ("bool[N]", np.array([True, False])),
        ("float16[N]", np.array([0.5], np.float16)),
        ("double[N]", np.zeros(0)),
        ("string[N]", np.array(["a", "é"], object)),
    ],
)
def test_keeps_dtypes(ort, kind, value):
    session = identity(ort, kind)
    assert session.get_inputs()[0].type == f"tensor({kind.removesuffix('[N]')})"
    for given in [value, value.tolist()] if value.ndim else [value]:
        assert_array_equal(session.run(None, {"x": given})[0], value, strict=True)


def test_takes_and_gives_sequences(ort):
    session = identity(ort, "seq(float[N])")
    assert described(session.get_inputs()) == [("x", "seq(tensor(float))", [])]
    assert described(session.get_outputs()) == [("y", "seq(tensor(float))", [])]
    [items] = session.run(None, {"x": [X[0], Y[0, :2]]})
    assert [item.tolist() for item in items] == [[1, 1, 1], [12, 13]]
    assert session.run(None, {"x": []}) == [[]]


def test_an_optional_input_may_be_left_out(ort):
    session = identity(ort, "optional(float[N])")
    assert described(session.get_inputs()) == [("x", "optional(tensor(float))", ["N"])]
    assert session.run(None, {}) == session.run(None, {"x": None}) == [None]
    assert_array_equal(session.run(None, {"x": X[0]})[0], X[0])


def test_an_initializer_that_is_an_input_may_be_fed(ort):
    session = start(ort)
    assert_array_equal(session.run(["y"], {**FEED, "w": X[0]})[0], 12 * X)
    assert_array_equal(session.run(["y"], {**FEED, "w": 2 * X[0]})[0], 13 * X)
    assert_array_equal(session.run(["y"], FEED)[0], Y)


def test_no_initializer_may_be_fed_before_version_4(ort, errors):
    graph = "g (float[1] x, float[1] w) => (float[1] y) <float[1] w = {1}> { y = Add(x, w) }"
    model = proto(graph)
    model.ir_version = 3
    session = ort.InferenceSession(model.SerializeToString())
    assert [arg.name for arg in session.get_inputs()] == ["x"]
    assert session.get_overridable_initializers() == []
    with pytest.raises(errors.InvalidArgument):
        session.run(None, {"x": [1], "w": X[0, :1]})


def test_sizes_that_share_a_name_may_differ(ort):
    session = start(ort, "g (float[N] a, float[N] b) => (float[N] y) { y = Add(a, b) }")
    assert session.run(None, {"a": [1, 2], "b": [10]})[0].tolist() == [11, 12]


def test_refuses_a_wrong_feed_and_is_still_good(ort, errors):
    session = start(ort)
    for wrong in {"x": X.astype(float)}, {"x": X[0]}, {"x": X.T}, {"k": X[0]}, {"typo": X}:
        with pytest.raises(errors.InvalidArgument):
            session.run(None, FEED | wrong)
    with pytest.raises(errors.InvalidArgument, match="t"):
        session.run(["t"], FEED)
    with pytest.raises(ValueError, match="unused"):
        session.run(None, {"x": X})
    for ragged_or_text in [[1], [1, 2]], [["a"] * 3]:
        with pytest.raises(RuntimeError, match="list"):
            session.run(None, FEED | {"x": ragged_or_text})
    with pytest.raises(TypeError):
        session.run("y", FEED)
    assert_array_equal(session.run(["y"], FEED)[0], Y)


def test_terminate_stops_runs_until_it_is_cleared(ort, errors):
    session, options = start(ort), ort.RunOptions()
    options.terminate = True
    with pytest.raises(errors.Fail):
        session.run(None, FEED, options)
    options.terminate = False
    assert_array_equal(session.run(["y"], FEED, options)[0], Y)


def test_run_async_calls_back(ort):
    options, calls = ort.SessionOptions(), queue.Queue()
    options.intra_op_num_threads = 2
    session = start(ort, AFFINE, options)
    session.run_async(["y"], FEED, lambda *call: calls.put(call), "good")
    [y], *rest = calls.get(timeout=60)
    assert (y.tolist(), rest) == (Y.tolist(), ["good", ""])
    session.run_async(["y"], FEED | {"x": X[0]}, lambda *call: calls.put(call), "bad")
    results, user_data, error = calls.get(timeout=60)
    assert (results, user_data) == ([], "bad")
    assert "x" in error


def test_threads_share_a_session(ort):
    session = start(ort)

    def run(rows):
        override = {"w": Y[0] - 11} if rows % 2 else {}
        return session.run(["y"], FEED | {"x": np.ones((rows, 3), np.float32)} | override)[0]

    with ThreadPoolExecutor(4) as pool:
        for rows, y in enumerate(pool.map(run, range(40))):
            assert y.tolist() == [[12, 13, 14]] * rows


def test_sessions_and_options_pickle():
    options = ours.SessionOptions()
    options.add_free_dimension_override_by_name("N", 2)
    options.add_initializer("k", ours.OrtValue.ortvalue_from_numpy(0 * X[0]))
    session = pickle.loads(pickle.dumps(start(ours, AFFINE, options)))
    assert_array_equal(session.run(["y"], FEED)[0], Y - 10)
    assert session.get_outputs()[2].shape == [4, 3]
    run_options = ours.RunOptions()
    run_options.terminate = True
    assert pickle.loads(pickle.dumps(run_options)).terminate


# ---- Options and providers.


def test_options_keep_what_they_are_given(ort):
    options = ort.SessionOptions()
    assert (options.intra_op_num_threads, options.inter_op_num_threads) == (0, 0)
    assert options.graph_optimization_level == ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.execution_mode = ort.ExecutionMode.ORT_PARALLEL
    options.enable_cpu_mem_arena, options.intra_op_num_threads = False, -1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    assert options.get_session_config_entry("session.intra_op.allow_spinning") == "0"
    with pytest.raises(RuntimeError, match="absent"):
        options.get_session_config_entry("absent")
    with pytest.raises(AttributeError):
        options.threads = 1
    session = start(ort, AFFINE, options)
    assert not session.get_session_options().enable_cpu_mem_arena
    assert_array_equal(session.run(["y"], FEED)[0], Y)


@pytest.mark.parametrize(("by", "key"), [("name", "N"), ("denotation", "data_batch")])
def test_options_fix_a_size(ort, errors, by, key):
    model, options = proto(AFFINE), ort.SessionOptions()
    model.graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    getattr(options, f"add_free_dimension_override_by_{by}")(key, 2)
    options.add_free_dimension_override_by_name("absent", 5)
    session = ort.InferenceSession(model.SerializeToString(), options)
    assert session.get_inputs()[0].shape == [2, 3]
    assert [arg.shape for arg in session.get_outputs()] == [[2, 3], [2, 3], [4, 3]]
    with pytest.raises(errors.InvalidArgument):
        session.run(None, FEED | {"x": X[:1]})


def test_options_replace_an_initializer(ort):
    options, zeros = ort.SessionOptions(), ort.OrtValue.ortvalue_from_numpy(0 * X[0])
    options.add_initializer("k", zeros)
    options.add_initializer("absent", zeros)
    assert_array_equal(start(ort, AFFINE, options).run(["y"], FEED)[0], Y - 10)


def test_options_supply_external_data(ort):
    model = proto("g (float[3] x) => (float[3] y) { y = Add(x, k) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(X[0], "k"))
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "absent.bin")
    model.graph.initializer[0].ClearField("raw_data")
    options, value = ort.SessionOptions(), ort.OrtValue.ortvalue_from_numpy(Y[0])
    options.add_external_initializers(["k"], [value])
    session = ort.InferenceSession(model.SerializeToString(), options)
    assert session.run(None, {"x": X[0]})[0].tolist() == [13, 14, 15]


@pytest.mark.parametrize(
    ("name", "value"), [("enable_profiling", True), ("optimized_model_filepath", "out.onnx")]
)
def test_refuses_an_option_that_promises_a_file(name, value):
    options = ours.SessionOptions()
    setattr(options, name, value)
    with pytest.raises(ours.capi.onnxruntime_pybind11_state.NotImplemented, match=name):
        start(ours, AFFINE, options)


def test_set_seed_decides_the_draws_of_later_sessions(monkeypatch):
    monkeypatch.setattr(ours._environment, "seed", None)  # Puts it back afterwards.

    def draw(seed):
        ours.set_seed(seed)
        session = start(ours, "g (float[2, 3] x) => (float[2, 3] y) { y = RandomUniformLike(x) }")
        return session.run(None, {"x": X})[0].tolist()

    assert draw(1) == draw(1) != draw(-2)


def test_another_provider_only_warns(ort):
    cpu = ("CPUExecutionProvider", {"arena_extend_strategy": "kSameAsRequested"})
    with pytest.warns(UserWarning, match="CUDAExecutionProvider"):
        session = start(ort, providers=[("CUDAExecutionProvider", {}), cpu])
    session.set_providers(["CPUExecutionProvider"], [{}])
    assert session.get_providers() == ["CPUExecutionProvider"]
    assert session.get_provider_options() == {"CPUExecutionProvider": {}}
    assert "CPUExecutionProvider" in ort.get_available_providers()
    assert ort.get_device() == "CPU"


# ---- OrtValue and IOBinding.


def test_an_ort_value_shares_its_arrays_memory(ort):
    array = X.copy()
    value = ort.OrtValue.ortvalue_from_numpy(array)
    assert (value.shape(), value.data_type(), value.element_type()) == ([2, 3], "tensor(float)", 1)
    assert (value.device_name(), value.is_tensor(), value.has_value()) == ("cpu", True, True)
    assert (value.data_ptr(), value.tensor_size_in_bytes()) == (array.ctypes.data, 24)
    value.update_inplace(Y)
    assert_array_equal(array, Y)
    with pytest.raises(RuntimeError):
        value.update_inplace(Y[0])
    feed = {"x": value, "unused": ort.OrtValue.ortvalue_from_shape_and_type([1], np.int64)}
    [z] = start(ort).run_with_ort_values(["z"], feed)
    assert_array_equal(z.numpy(), -Y)


def test_an_ort_value_passes_through_dlpack():
    assert np.shares_memory(np.from_dlpack(ours.OrtValue.from_dlpack(X)), X)


def test_a_binding_reads_and_writes_by_address(ort):
    session, x, y = start(ort), X.copy(), np.empty_like(Y)
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
    binding.bind_cpu_input("unused", FEED["unused"])
    binding.bind_output("z")
    binding.bind_output("y", "cpu", 0, np.float32, y.shape, y.ctypes.data)
    session.run_with_iobinding(binding)
    assert_array_equal(y, Y)
    x += 1
    session.run_with_iobinding(binding)
    assert_array_equal(binding.copy_outputs_to_cpu(), [-x, Y + 1])
    assert binding.get_outputs()[1].data_ptr() == y.ctypes.data


def test_a_binding_refuses_what_does_not_fit(ort):
    session = start(ort)
    binding = session.io_binding()
    with pytest.raises(RuntimeError, match="typo"):
        binding.bind_cpu_input("typo", X)
    for name, value in FEED.items():
        binding.bind_cpu_input(name, value)
    with pytest.raises(RuntimeError):
        session.run_with_iobinding(binding)
    binding.bind_ortvalue_output("y", ort.OrtValue.ortvalue_from_numpy(X[:1].copy()))
    with pytest.raises(RuntimeError):
        session.run_with_iobinding(binding)


def test_type_helper():
    from frieze.onnxruntime.transformers.io_binding_helper import TypeHelper

    assert TypeHelper.ort_type_to_numpy_type("tensor(float)") is np.float32
    assert TypeHelper.ort_type_to_onnx_type("tensor(int64)") == onnx.TensorProto.INT64
    with pytest.raises(ValueError, match="seq"):
        TypeHelper.ort_type_to_numpy_type("seq(tensor(float))")


def test_an_optional_that_no_output_needs_may_be_left_out(ort):
    session = start(ort, "g (float[N, 3] x, optional(float) spare) => (float[N, 3] y) {y = Neg(x)}")
    assert_array_equal(session.run(None, {"x": X}), [-X])


def test_an_output_that_is_listed_twice_keeps_both_places(ort):
    outputs = "float[N, 3] y, float[N, 3] y, float[N, 3] z"
    session = start(ort, f"g (float[N, 3] x) => ({outputs}) {{y = Neg(x) z = Abs(x)}}")
    assert [arg.name for arg in session.get_outputs()] == ["y", "y", "z"]
    assert_array_equal(session.run(None, {"x": X}), [-X, -X, X])
