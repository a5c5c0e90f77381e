"""Each bad request gets a 4xx with its reason, and the server goes on."""

import gzip
import json
import select
import socket
import struct

import pytest
from graphs import ADD, HALVED
from servers import Server, frieze_command, publish, reply_on

INFER, PREDICT = "/v2/models/same/infer", "/v1/models/same:predict"
POST = f"POST {PREDICT} HTTP/1.1\r\nHost: x\r\n".encode()
GOOD = b'{"inputs": [[1, 2]]}'


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("all")
    publish(folder / "outside" / "1", ADD)
    publish(folder / "models" / "add" / "1", ADD)
    publish(folder / "models" / "same" / "1", "g (int8[N, 2] x) => (y) {y = Identity(x)}")
    publish(folder / "models" / "text" / "1", "g (string[N] x) => (y) {y = Identity(x)}")
    publish(folder / "models" / "half" / "1", "g (float16[N] x) => (y) {y = Identity(x)}")
    return folder / "models"


@pytest.fixture(scope="module")
def started(root):
    with Server(root, "--max-body", "4M") as server:
        yield server


@pytest.fixture
def server(started):
    yield started
    assert started.ask(PREDICT, GOOD) == (200, {"outputs": [[1, 2]]})


def refused(reply, status, reason):
    assert reply[0] == status and reason in reply[1]["error"], reply


def order(**changes):
    return {
        "inputs": [{"name": "x", "datatype": "INT8", "shape": [1, 2], "data": [1, 2]} | changes]
    }


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"", "not JSON"),
        (b'{"inputs": [', "not JSON"),
        (b'{"inputs": "\xff"}', "not JSON"),
        (b"[1]", "must be a JSON object"),
        (b"[" * 65 + b"]" * 65, "more than 64 deep"),
        (b"[" * 1_000_000, "more than 64 deep"),
        ({}, 'has no "inputs"'),
        ({"inputs": [7]}, "an input must be an object"),
        ({"inputs": []}, 'no value is given for input "x"'),
        ({"inputs": order()["inputs"] * 2}, "given twice"),
        (order(name="z"), 'no input "z"; it has "x"'),
        (order(datatype="INT7"), "none of BOOL"),
        (order(datatype="INT32"), "the model wants int8"),
        (order(shape=[2, 2]), "holds 4 elements, but its data has 2"),
        (order(shape=[2, 1]), "the model wants [N, 2]"),
        (order(shape=[-1, 2]), "whole numbers from 0 up"),
        (order(shape=[2**62, 4]), "too large"),
        (order(shape=[2**40, 2]), "but its data has 2"),
        (order(shape=[1] * 100, data=[1]), "rank"),
        (order(data=[[1], [2]]), "but its data has 2 x 1"),
        (order(data=[1, [2]]), "ragged"),
        (order(data=[1, 128]), "128, which int8 cannot hold"),
        (order(data=[1, 0.5]), "0.5, which int8 cannot hold"),
        (order(data=[1, None]), "null, which int8 cannot hold"),
        (order(data=None), 'either "data" or'),
        (order() | {"outputs": [{"name": "z"}]}, 'no output "z"'),
        (order() | {"id": 7}, "must be a JSON string"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_open_inference_json(server, body, reason):
    refused(server.ask(INFER, body), 400, reason)


@pytest.mark.parametrize(
    ("model", "shape", "size", "data", "reason"),
    [
        ("same", [1, 2], 2, b"a", "only 1 bytes are left"),
        ("same", [1, 2], 2, b"abc", "1 bytes more"),
        ("same", [1, 2], 3, b"abc", "the 2 elements of its shape take 2"),
        ("same", [1, 2], -1, b"ab", "from 0 up"),
        ("text", [1], 5, struct.pack("<I", 2**32 - 1) + b"a", "ends within string 0"),
        ("text", [2**40], 4, struct.pack("<I", 0), "ends within string 1"),
        ("text", [1], 5, struct.pack("<I", 0) + b"a", "1 bytes left"),
    ],
)
def test_binary_lengths(server, model, shape, size, data, reason):
    datatype = "BYTES" if model == "text" else "INT8"
    head = order(shape=shape, datatype=datatype, data=None, parameters={"binary_data_size": size})
    text = json.dumps(head).encode()
    headers = {"Inference-Header-Content-Length": len(text)}
    refused(server.ask(f"/v2/models/{model}/infer", text + data, headers), 400, reason)


@pytest.mark.parametrize("length", ["999", "-1", "x"])
def test_the_length_of_the_json(server, length):
    refused(server.ask(INFER, b"{}", {"Inference-Header-Content-Length": length}), 400, "2 bytes")


@pytest.mark.parametrize(
    ("model", "body", "reason"),
    [
        ("same", {}, 'either "instances" or "inputs"'),
        ("same", {"inputs": [], "instances": []}, 'either "instances" or "inputs"'),
        ("same", {"instances": []}, "is empty"),
        ("same", {"instances": [[1, 2], [3]]}, "ragged"),
        ("same", {"instances": [{"x": [1, 2]}, [1, 2]]}, "instance 1 names other inputs"),
        ("same", {"inputs": [[1, 2]], "signature_name": "s"}, 'no signature "s"'),
        ("add", {"inputs": [1]}, "must name each"),
        ("text", {"inputs": [{"b64": "*"}]}, "string cannot hold"),
        ("half", {"inputs": [1.0001, 70000]}, "70000, which float16 cannot hold"),
    ],
)
def test_predict_json(server, model, body, reason):
    refused(server.ask(f"/v1/models/{model}:predict", body), 400, reason)


@pytest.mark.parametrize("name", ["sane", "..", "..%2Foutside", "../outside", "%2Fetc", "a%00b"])
def test_names_that_the_repository_lacks(server, name):
    for path in ("/v2/models/{}/infer", "/v1/models/{}:predict", "/v2/repository/models/{}/load"):
        refused(server.ask(path.format(name), b"{}"), 404, "there is no")


def test_routes_and_methods(server):
    refused(server.ask("/"), 404, "no route")
    refused(server.ask("/" + "a/" * 3000), 404, "no route")
    refused(server.ask(INFER), 405, "takes POST")
    refused(server.ask(INFER, GOOD, method="PUT"), 405, "takes POST")
    refused(server.ask("/v2/models/same/versions/x"), 404, "has version 1")
    refused(server.ask("/v1/models/same:classify", GOOD), 400, "only :predict")
    assert server.ask("/v2/health/live", method="HEAD") == (200, "")


def test_bodies_are_limited_after_decompression(server):
    large = GOOD + b" " * (4 << 20)
    refused(server.ask(PREDICT, large), 413, "--max-body")
    refused(server.ask(PREDICT, iter([large])), 413, "--max-body")
    refused(
        server.ask(PREDICT, gzip.compress(large), {"Content-Encoding": "gzip"}), 413, "--max-body"
    )
    refused(server.ask(PREDICT, b'{"inputs": [' + b"0," * 1_500_000), 413, "1000000 values")
    assert server.ask(PREDICT, large[: 4 << 20])[0] == 200


def test_compression_that_is_wrong(server):
    zipped = {"Content-Encoding": "gzip"}
    refused(server.ask(PREDICT, GOOD, zipped), 400, "cannot be decompressed")
    refused(server.ask(PREDICT, gzip.compress(GOOD)[:-4], zipped), 400, "cut short")
    refused(server.ask(PREDICT, GOOD, {"Content-Encoding": "br"}), 415, "gzip or deflate")
    assert server.ask(PREDICT, gzip.compress(GOOD[:5]) + gzip.compress(GOOD[5:]), zipped)[0] == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Content-Type": "application/x-www-form-urlencoded"},
        {"Content-Type": "multipart/form-data"},
        {"Range": "bytes=0-1,3-4"},
        {"Accept-Encoding": "br, gzip"},
    ],
)
def test_headers_that_change_nothing(server, headers):
    body = b"\xef\xbb\xbf" + GOOD + b"\r\n" * 9000
    assert server.ask(PREDICT, body, headers) == (200, {"outputs": [[1, 2]]})


@pytest.mark.parametrize(
    ("data", "status", "reason"),
    [
        (b"nonsense\r\n\r\n", 400, "malformed"),
        (b"GET /" + b"a" * 100_000, 431, "head has more than"),
        (POST + b"a: b\r\n" * 20_000, 431, "head has more than"),
        (POST + b"Content-Length: -1\r\n\r\n", 400, "Content-Length"),
        (POST + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", 400, "more than one"),
        (POST + b"Transfer-Encoding: gzip\r\n\r\n", 400, "chunked"),
        (POST + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n", 400, "chunks are malformed"),
        (POST + b"Content-Length: 99999999999\r\nExpect: 100-continue\r\n\r\n", 413, "--max-body"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_bad_http(server, data, status, reason):
    refused(server.send(data), status, reason)


def test_a_body_that_ends_early(server):
    with server.connect() as connection:
        connection.sendall(POST + b"Content-Length: 99\r\n\r\n" + GOOD)
        connection.shutdown(socket.SHUT_WR)
        refused(reply_on(connection), 400, "cut short")


def test_a_connection_outlasts_a_refusal(server):
    length = b"Content-Length: %d\r\n\r\n" % len(GOOD)
    with server.connect() as connection:
        connection.sendall(POST.replace(b"same", b"none") + length + GOOD)
        assert reply_on(connection)[0] == 404
        connection.sendall(POST + b"Expect: 100-continue\r\n" + length)
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(GOOD)
        assert reply_on(connection)[0] == 200


def test_slow_clients_are_let_go(root):
    with Server(root, "--client-timeout", "300ms") as server:
        for start in (b"GE", POST, POST + b"Content-Length: 9\r\n\r\n{"):
            refused(server.send(start), 408, "--client-timeout")
        with server.connect() as idle:
            assert idle.recv(1) == b""
        with server.connect() as dripping:
            dripping.sendall(POST)
            while not select.select([dripping], [], [], 0.05)[0]:
                dripping.sendall(b"a: b\r\n")
            refused(reply_on(dripping), 408, "--client-timeout")


def test_connections_are_limited(root):
    with Server(root, "--max-connections", 1) as server, server.connect(), server.connect() as more:
        refused(reply_on(more), 503, "--max-connections")


def test_what_keeps_a_server_from_starting(root, tmp_path, started):
    def fails(status, reason, *arguments):
        done = frieze_command("serve", *arguments)
        assert done.returncode == status and reason in done.stderr, done.stderr

    publish(tmp_path / "conflict", HALVED.replace("H, W", "5, 4"))
    publish(tmp_path / "lacking", "g (float[1] x) => (y) {y = my.Rare(x)}")
    publish(tmp_path / "complex", "g (complex64[1] x) => (y) {y = Shape(x)}")
    (tmp_path / "empty").touch()
    fails(1, "joined", tmp_path / "conflict", "--port", 0)
    fails(3, "Rare", tmp_path / "lacking", "--port", 0)
    fails(3, 'cannot carry input "x"', tmp_path / "complex", "--port", 0)
    fails(2, "no model at", tmp_path / "nothing", "--port", 0)
    fails(2, "empty", tmp_path / "empty", "--port", 0)
    fails(2, "is a repository", root, "--name", "n", "--port", 0)
    fails(2, "one token", root, "--token-file", tmp_path / "empty", "--port", 0)
    fails(2, "in use", root, "--port", started.address.split(":")[1])
