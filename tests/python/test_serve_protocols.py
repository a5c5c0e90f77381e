"""What Triton's own client and TensorFlow Serving's requests get."""

import base64
import math
import shutil

import numpy as np
import pytest
import tritonclient.http as triton
from graphs import ADD, EXAMPLES, HALVED
from servers import Server, frieze_command, publish
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

ODD_NAME = 'a "b"\\ é\n'
TYPES = {
    "bool": np.array([True, False]),
    "int8": np.array([-128, 127], np.int8),
    "uint16": np.array([0, 65535], np.uint16),
    "int64": np.array([-(2**63), 2**63 - 1]),
    "uint64": np.array([0, 2**64 - 1], np.uint64),
    "float": np.array([0.1, -3e38, 1e-30, 7], np.float32),
    "double": np.array([0.1, 1e300]),
    "float16": np.array([0.1, 65504], np.float16),
    "string": np.array(["", 'é"\n'], object),
}
TABLE = """g (int64[N] ids, float[N] unused) => (float[N] y) <float[3] table = {10, 20, 30}> {
  y = Gather(table, ids)
}"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    for name, graph in {"add": ADD, ODD_NAME: ADD, "halved": HALVED, "table": TABLE}.items():
        publish(root / name / "1", graph)
    for name in [*TYPES, "bfloat16"]:
        publish(root / name / "1", f"g ({name}[N] x) => ({name}[N] y) {{y = Identity(x)}}")
    publish(root / "bytes", "g (string[N] x) => (string[N] y_bytes) {y_bytes = Identity(x)}")
    publish(root / "total", "g (float[N] x) => (float y) {y = ReduceSum <keepdims = 0> (x)}")
    publish(root / "listed", "g (float[N] x) => (y, s) {y = Neg(x) s = SequenceConstruct(x)}")
    shutil.copy(EXAMPLES / "digits.onnx", root)
    (root / "life" / "7").mkdir(parents=True)
    shutil.copy(EXAMPLES / "life.pbtxt", root / "life" / "7")
    with Server(root) as started:
        yield started


@pytest.fixture
def client(server):
    with triton.InferenceServerClient(server.address) as opened:
        yield opened


def infer(client, model, inputs, binary=True, **options):
    tensors = [
        triton.InferInput(name, list(x.shape), np_to_triton_dtype(x.dtype)).set_data_from_numpy(
            x, binary_data=binary
        )
        for name, x in inputs.items()
    ]
    if not binary and "outputs" not in options:
        names = [output["name"] for output in client.get_model_metadata(model)["outputs"]]
        options["outputs"] = [triton.InferRequestedOutput(y, binary_data=False) for y in names]
    return client.infer(model, tensors, **options)


@pytest.mark.parametrize(("file", "sample"), [("digits.onnx", "strip"), ("life.pbtxt", "glider")])
def test_every_protocol_answers_as_frieze_run(server, client, tmp_path, file, sample):
    model, sample = file.split(".")[0], EXAMPLES / f"{sample}.npy"
    ran = frieze_command("run", EXAMPLES / file, "-i", sample, "--save", tmp_path / "y.npz")
    assert ran.returncode == 0, ran.stderr
    expected = dict(np.load(tmp_path / "y.npz"))
    inputs = {client.get_model_metadata(model)["inputs"][0]["name"]: np.load(sample)}

    status, reply = server.predict(model, {name: x.tolist() for name, x in inputs.items()})
    assert status == 200
    columns = reply["outputs"] if len(expected) > 1 else dict.fromkeys(expected, reply["outputs"])
    for name, y in expected.items():
        np.testing.assert_array_equal(np.array(columns[name], y.dtype), y, strict=True)
        for binary in (True, False):
            got = infer(client, model, inputs, binary).as_numpy(name)
            np.testing.assert_array_equal(got, y, strict=True)


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("name", TYPES)
def test_each_datatype_comes_back_exactly(client, name, binary):
    for x in (TYPES[name], TYPES[name][:0]):
        y = infer(client, name, {"x": x}, binary).as_numpy("y")
        assert [v.decode() if isinstance(v, bytes) else v for v in y.tolist()] == x.tolist()


def test_bfloat16(server, client):
    x = triton.InferInput("x", [2], "BF16").set_data_from_numpy(np.float32([1.5, -256]))
    assert client.infer("bfloat16", [x]).as_numpy("y").tolist() == [1.5, -256]
    assert server.predict("bfloat16", [1.5, -256]) == (200, {"outputs": [1.5, -256]})


@pytest.mark.parametrize("compression", ["gzip", "deflate"])
def test_compressed_requests(client, compression):
    x = np.arange(100_000, dtype=np.float32)
    options = {f"{side}_compression_algorithm": compression for side in ("request", "response")}
    np.testing.assert_array_equal(infer(client, "float", {"x": x}, **options).as_numpy("y"), x)


def test_outputs_are_picked_and_mixed_and_the_id_is_echoed(client):
    a, b = np.float32([1, 2]), np.float32([3, 4])
    outputs = [
        triton.InferRequestedOutput("product", binary_data=False),
        triton.InferRequestedOutput("sum"),
    ]
    result = infer(client, ODD_NAME, {"b": b, "a": a}, outputs=outputs, request_id='7"')
    reply = result.get_response()
    assert (reply["model_name"], reply["model_version"], reply["id"]) == (ODD_NAME, "1", '7"')
    assert reply["outputs"][0]["data"] == [3, 8]
    assert result.as_numpy("sum").tolist() == [4, 6]


def test_what_would_change_the_answer_is_refused(client):
    ranked = [triton.InferRequestedOutput("y", class_count=1)]
    with pytest.raises(InferenceServerException, match=r"classification.*not supported"):
        infer(client, "float", {"x": TYPES["float"]}, outputs=ranked)


def test_health_and_descriptions(client):
    assert client.is_server_live() and client.is_server_ready()
    assert client.is_model_ready("life", "7")
    assert not client.is_model_ready("life", "1") and not client.is_model_ready("nothing")
    assert "binary_tensor_data" in client.get_server_metadata()["extensions"]
    assert {"name": "life", "version": "7", "state": "READY"} in client.get_model_repository_index()

    config = client.get_model_config("add")
    assert (config["max_batch_size"], config["input"][0]["dims"]) == (8, [])
    config = client.get_model_config("halved")
    assert (config["max_batch_size"], config["input"][0]["dims"]) == (0, [1, 1, -1, -1])

    infer(client, "total", {"x": TYPES["float"]})
    assert client.get_inference_statistics("total")["model_stats"][0]["inference_count"] >= 1
    assert len(client.get_inference_statistics()["model_stats"]) > 1


def test_metadata_carries_the_contract(server, client):
    metadata = client.get_model_metadata("halved")
    assert metadata["inputs"] == [{"name": "image", "datatype": "FP32", "shape": [1, 1, -1, -1]}]
    assert metadata["symbolic"]["inputs"][0]["shape"] == [1, 1, "H", "W"]
    assert {each["condition"] for each in metadata["contract"]} == {"H % 2 == 0", "W % 2 == 0"}
    assert not metadata["batching"]["batchable"]

    _, metadata = server.ask("/v1/models/table/versions/1/metadata")
    signature = metadata["metadata"]["signature_def"]["signature_def"]["serving_default"]
    assert signature["inputs"]["ids"]["dtype"] == "DT_INT64"
    assert signature["inputs"]["ids"]["tensor_shape"]["dim"] == [{"size": "-1", "name": "N"}]
    assert metadata["contracts"]["serving_default"]["value_contract"][0]["max"] == 2


def test_a_breach_of_the_contract_is_explained_before_any_run(server):
    status, reply = server.predict("halved", np.zeros((1, 1, 5, 4)).tolist())
    assert status == 400
    assert "requires H % 2 == 0" in reply["error"] and "joined" in reply["error"]
    assert server.metric('frieze_batch_size_count{model="halved"}') == 0

    status, reply = server.predict("table", [0, 3])
    assert status == 400
    assert 'element 1 of input "ids" is 3, but the model requires 0 <= ids <= 2' in reply["error"]


def test_rows_and_columns(server):
    path = "/V1/Models/add/versions/1:Predict"
    rows = {"instances": [{"a": 1, "b": 3}, {"b": 4, "a": 2.5}], "signature_name": ""}
    assert server.ask(path, rows)[1] == {
        "predictions": [{"sum": 4, "product": 3}, {"sum": 6.5, "product": 10}]
    }
    assert server.predict("add", {"a": [1], "b": [3]})[1] == {
        "outputs": {"sum": [4], "product": [3]}
    }
    for instances in ([2, 0], [{"ids": 2, "unused": 1}, {"ids": 0, "unused": 1}]):
        reply = server.ask("/v1/models/table:predict", {"instances": instances})
        assert reply == (200, {"predictions": [30, 10]})

    assert server.predict("total", [1, 2]) == (200, {"outputs": 3})
    status, reply = server.ask("/v1/models/total:predict", {"instances": [1, 2]})
    assert status == 400 and 'send "inputs"' in reply["error"]


def test_status(server):
    assert server.ask("/v1/models/life")[1]["model_version_status"] == [
        {"version": "7", "state": "AVAILABLE", "status": {"error_code": "OK", "error_message": ""}}
    ]
    assert server.ask("/v1/models/life/versions/6")[0] == 404


def test_numbers_that_json_lacks(server):
    _, reply = server.predict("float", [math.inf, -math.inf, math.nan])
    assert str(reply["outputs"]) == "[inf, -inf, nan]"
    assert server.predict("string", ["NaN", 'x\\"NaN'])[1] == {"outputs": ["NaN", 'x\\"NaN']}


def test_strings_of_any_bytes(server, client):
    raw = {"b64": base64.b64encode(b"\xff\x00").decode()}
    assert server.predict("string", [raw, "a"])[1] == {"outputs": [raw, "a"]}
    assert server.predict("bytes", ["a"])[1] == {"outputs": [{"b64": "YQ=="}]}
    x = np.array([b"\xff\x00"], object)
    assert infer(client, "string", {"x": x}).as_numpy("y").tolist() == [b"\xff\x00"]


def test_an_output_that_is_no_tensor_is_left_out(server):
    assert server.predict("listed", [1]) == (200, {"outputs": [-1]})
    assert 'leaves out output "s"' in server.errors()


def test_names_stay_text_in_metrics(server):
    assert server.metric('frieze_model_ready{model="a \\"b\\"\\\\ é\\n"}') == 1
