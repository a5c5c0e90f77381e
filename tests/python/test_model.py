"""Loading, selecting, checking and pickling."""

import dataclasses
import json
import pickle
import shutil

import frieze
import numpy as np
import onnx
import pytest
from graphs import ADD, EXAMPLES, HALVED, model, proto, session


@pytest.fixture
def external(tmp_path):
    """A model that adds 0, 1, 2..., which it keeps in a file of their own."""
    graph = proto("""g (float[N, 2048] x) => (float[N, 2048] y, float[N, 2048] z) {
      y = Add(x, w)
      z = Neg(y)
    }""")
    weights = onnx.numpy_helper.from_array(np.arange(2048, dtype=np.float32), "w")
    graph.graph.initializer.append(weights)
    path = tmp_path / "model" / "model.onnx"
    path.parent.mkdir()
    onnx.save(graph, path, save_as_external_data=True, location="weights.bin")
    return path


def last_of(runner, name):
    return runner.run({"x": np.ones((1, 2048), np.float32)})[name][0, -1]


def test_paths_and_bytes(external):
    content = external.read_bytes()
    for loaded in (
        frieze.load(external),
        frieze.load(str(external)),
        frieze.load(content, base_folder=external.parent),
        frieze.load(memoryview(content), base_folder=str(external.parent)),
    ):
        assert last_of(frieze.Session(loaded), "y") == 2048
    with pytest.raises(frieze.InvalidModelError, match=r"weights\.bin"):
        frieze.Session(frieze.load(content))


def test_what_is_no_model(tmp_path):
    for source in (tmp_path / "absent.onnx", tmp_path / "\udcff", tmp_path, b"", b"\xff" * 9):
        with pytest.raises(frieze.InvalidModelError):
            frieze.load(source)
    with pytest.raises(frieze.InvalidInputError, match="NUL"):
        frieze.load(f"{EXAMPLES}/digits.onnx\0")
    with pytest.raises(TypeError):
        frieze.load(None)
    with pytest.raises(TypeError, match=r"frieze\.load"):
        frieze.Session("model.onnx")


def test_an_unsupported_op_is_an_error_only_for_a_session():
    lacking = model("g (float[2] x) => (float[2] y) {y = my.Magic(x)}")
    assert [d.code for d in lacking.check().diagnostics] == ["unsupported"]
    with pytest.raises(frieze.UnsupportedError, match="Magic"):
        frieze.Session(lacking)


def test_inputs_outputs_and_metadata():
    graph = proto(HALVED)
    onnx.helper.set_model_props(graph, {"alphabet": "äbc"})
    loaded = frieze.load(graph.SerializeToString())
    assert loaded.inputs == (frieze.ValueInfo("image", "tensor", "float32", (1, 1, "H", "W")),)
    assert loaded.outputs[0].shape == (1, 2, "H", "W")
    assert frieze.Session(loaded).outputs[0].shape == (1, 2, None, None)
    assert loaded.metadata["alphabet"] == "äbc"


def test_a_name_that_is_not_utf8():
    content = proto("g (float QQ) => (float y) {y = Neg(QQ)}").SerializeToString()
    loaded = frieze.load(content.replace(b"QQ", b"Q\xff"))
    assert frieze.Session(loaded).run({loaded.inputs[0].name: 1})["y"] == -1


def test_select_and_narrow():
    whole = model(HALVED)
    part = whole.select(inputs=["small"], outputs=["large"])
    assert frieze.Session(part).run({"small": [[[[5]]]]})["large"].tolist() == [[[[5, 5], [5, 5]]]]
    assert whole.with_shapes({"image": (1, -1, "A", None)}).inputs[0].shape == (1, 1, "A", "W")
    assert whole.with_sizes({"H": np.int64(4)}).outputs[0].shape == (1, 2, 4, "W")
    for call in (
        lambda: whole.select(outputs=["absent"]),
        lambda: whole.select(outputs="y"),
        lambda: whole.with_shapes({"image": (1, 1, 2.5, 2)}),
        lambda: whole.with_sizes({"H": -1}),
        lambda: whole.with_sizes({"Q": 1}),
    ):
        with pytest.raises(frieze.InvalidInputError):
            call()


def test_tensorflow_names():
    life = frieze.load(EXAMPLES / "life.pbtxt").select(outputs=["later:0"])
    glider = np.load(EXAMPLES / "glider.npy")
    later = frieze.Session(life).run({"board:0": glider.tolist()})["later:0"]
    assert later.tolist() == np.roll(glider, (1, 1), (0, 1)).tolist()


def test_report():
    report = model(HALVED).check()
    assert report.ok
    assert {"H % 2 == 0", "W % 2 == 0"} <= {clause.condition for clause in report.contract}
    assert "float32[1, 1, H, W]" in str(report)
    assert "H % 2 == 0" in report._repr_html_()

    conflict = model(HALVED).with_sizes({"H": 5}).check()
    assert not conflict.ok
    assert conflict.diagnostics[0].severity == "error"
    assert "the nearest are 4 and 6" in str(conflict)


def test_a_report_can_be_written_as_json():
    fields = json.loads(json.dumps(dataclasses.asdict(model(HALVED).check())))
    assert fields["ok"]
    assert fields["inputs"] == [
        {"name": "image", "kind": "tensor", "dtype": "float32", "shape": [1, 1, "H", "W"]}
    ]


def test_names_stay_text_in_a_notebook():
    graph = proto("g (float x) => (float y) {y = Neg(x)}")
    graph.graph.input[0].name = graph.graph.node[0].input[0] = "<script>\x1b"
    report = frieze.load(graph.SerializeToString()).check()
    assert "<script>" not in report._repr_html_()
    assert "&lt;script&gt;" in report._repr_html_()
    assert "\x1b" not in str(report)


def test_accepts():
    report = model(HALVED).check()
    assert report.accepts({"image": (1, 1, 4, 6)})
    for shape in [(1, 1, 4, 5), (2, 1, 4, 6), (4, 6)]:
        assert not report.accepts({"image": shape})
    for shapes in ({"y": (1, 2, 4, 6)}, {"image": (1, 1, -1, 6)}):
        with pytest.raises(frieze.InvalidInputError):
            report.accepts(shapes)


@pytest.mark.parametrize(
    ("given", "rounding", "nearest"),
    [
        ((1, 1, 4, 6), "nearest", (1, 1, 4, 6)),
        ((1, 1, 5, 1), "nearest", (1, 1, 6, 2)),
        ((3, 1, 5, 1001), "down", (1, 1, 4, 1000)),
        ((1, 1, 5, 8), "up", (1, 1, 6, 8)),
        ((1, 1, 4, 1), "down", None),
        ((3, 1, 4, 4), "up", None),
    ],
)
def test_nearest(given, rounding, nearest):
    found = model(HALVED).check().nearest({"image": given}, rounding=rounding)
    assert found == (nearest and {"image": nearest})


def test_nearest_keeps_a_shared_size_shared():
    report = model(ADD).check()
    assert report.nearest({"a": [3], "b": [5]}, rounding="up") == {"a": (5,), "b": (5,)}


def test_a_pickle_needs_no_file(external):
    part = frieze.load(external).select(outputs=["z"]).with_sizes({"N": 1})
    pickled = pickle.dumps((part, frieze.Session(part, threads=1)))
    shutil.rmtree(external.parent)
    for _ in range(2):
        part, runner = pickle.loads(pickled)
        assert part.outputs == (frieze.ValueInfo("z", "tensor", "float32", (1, 2048)),)
        assert (last_of(runner, "z"), runner.threads) == (-2048, 1)
        pickled = pickle.dumps((part, runner))


def test_a_pickle_keeps_the_options():
    runner = pickle.loads(pickle.dumps(session(ADD, memory_limit="1K")))
    with pytest.raises(frieze.OutOfMemoryError):
        runner.run(dict.fromkeys("ab", np.ones(1 << 20, np.float32)))


def test_a_changed_file_is_not_pickled(external):
    runner = frieze.Session(frieze.load(external))
    (external.parent / "weights.bin").write_bytes(b"other")
    assert last_of(runner, "y") == 2048
    with pytest.raises(frieze.InvalidModelError, match=r"weights\.bin"):
        pickle.dumps(runner)


def test_a_pickle_from_a_later_release_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("frieze._model.PICKLE_VERSION", 1000)
        pickled = pickle.dumps(model(ADD))
    with pytest.raises(frieze.UnsupportedError, match="later Frieze"):
        pickle.loads(pickled)


def test_errors_cross_processes():
    error = pickle.loads(pickle.dumps(frieze.DeadlineError("late")))
    assert (type(error), str(error)) == (frieze.DeadlineError, "late")
