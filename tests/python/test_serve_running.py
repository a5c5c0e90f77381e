"""Batching, versions, limits, tokens, logs and shutting down."""

import json
import os
import re
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
from graphs import ADD, EXAMPLES, HALVED, LOOP, session
from servers import Server, eventually, frieze_command, publish

FOR_EVER = {"trips": 2**62, "x": 0}
QUANTISED = """g (float[N, 2] x) => (float[N, 2] y) {
  q, scale, point = DynamicQuantizeLinear(x)
  y = DequantizeLinear(q, scale, point)
}"""
FILL = """g (int64[1] size) => (float y) {
  noise = ConstantOfShape(size)
  drawn = RandomUniformLike(noise)
  y = ReduceMax <keepdims = 0> (drawn)
}"""


def adding(number):
    return f"g (float[N] x) => (float[N] y) <float k = {{{number}}}> {{y = Add(x, k)}}"


def at_once(function, items):
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(function, items))


def test_check_says_whether_requests_are_batched(tmp_path):
    def batching(graph):
        publish(tmp_path, graph)
        return json.loads(frieze_command("check", tmp_path / "model.onnx", "--json").stdout)[
            "batching"
        ]

    assert batching(ADD) == {"batchable": True, "reason": None}
    assert "DynamicQuantizeLinear" in batching(QUANTISED)["reason"]
    assert "batches  no: " in frieze_command("check", tmp_path / "model.onnx").stdout


def test_requests_share_a_run_and_get_their_own_rows(tmp_path):
    publish(tmp_path / "m", adding(1))
    requests = [[1], [2, 3], [4], [5, 6]]
    with Server(tmp_path, "--max-batch", 6, "--batch-wait", "50s") as server:
        replies = at_once(lambda x: server.predict("m", x)[1]["outputs"], requests)
        assert replies == [[2], [3, 4], [5], [6, 7]]
        assert server.metric('frieze_batch_size_count{model="m"}') == 1
        assert server.metric('frieze_batched_requests_total{model="m"}') == 4
        assert server.predict("m", [0] * 7) == (200, {"outputs": [1] * 7})


def test_rows_that_affect_one_another_are_never_batched(tmp_path):
    publish(tmp_path / "m", QUANTISED)
    requests = [np.float32([[0.3, 10**power]]) for power in range(4)]
    with Server(tmp_path, "--max-batch", 4, "--batch-wait", "50s") as server:
        replies = at_once(lambda x: server.predict("m", x.tolist())[1]["outputs"], requests)
        assert server.metric('frieze_batched_requests_total{model="m"}') == 0
    for x, y in zip(requests, replies, strict=True):
        np.testing.assert_array_equal(np.float32(y), session(QUANTISED).run({"x": x})["y"])


def test_only_like_shapes_are_batched(tmp_path):
    publish(tmp_path / "m", "g (float[N, L] x) => (y) {y = Neg(x)}")
    requests = [[[1]], [[2, 3]], [[4]], [[5, 6]]]
    with Server(tmp_path, "--max-batch", 2, "--batch-wait", "50s") as server:
        replies = at_once(lambda x: server.predict("m", x)[1]["outputs"], requests)
        assert replies == [[[-1]], [[-2, -3]], [[-4]], [[-5, -6]]]
        assert server.metric('frieze_batch_size_count{model="m"}') == 2


def test_a_bad_request_does_not_fail_its_batch(tmp_path):
    publish(tmp_path / "m", "g (int32[N] x) => (y) <int32 k = {12}> {y = Div(k, x)}")
    with Server(tmp_path, "--max-batch", 3, "--batch-wait", "50s") as server:
        good, bad, other = at_once(lambda x: server.predict("m", [x]), [3, 0, 4])
    assert (good, other) == ((200, {"outputs": [4]}), (200, {"outputs": [3]}))
    assert bad[0] == 400 and "zero" in bad[1]["error"]


def test_a_full_queue_gives_503_and_a_deadline_504(tmp_path):
    publish(tmp_path / "m", LOOP)
    count = os.cpu_count() + 4
    with Server(tmp_path, "--max-queue", 1, "--timeout", "2s") as server:
        statuses = [
            status for status, _ in at_once(lambda _: server.predict("m", FOR_EVER), range(count))
        ]
        assert set(statuses) == {503, 504}
        assert server.metric('frieze_requests_total{model="m",code="503"}') == statuses.count(503)
        assert server.predict("m", {"trips": 3, "x": 0}) == (200, {"outputs": 3})


def test_a_deadline_holds_in_the_queue(tmp_path):
    publish(tmp_path / "m", LOOP)
    with Server(tmp_path, "--timeout", "200ms") as server:
        replies = at_once(lambda _: server.predict("m", FOR_EVER), range(os.cpu_count() + 8))
        assert {status for status, _ in replies} == {504}
        assert server.metric('frieze_queued_requests{model="m"}') == 0


def test_a_request_waits_for_company_only_while_it_has_time(tmp_path):
    publish(tmp_path / "m", adding(1))
    with Server(tmp_path, "--batch-wait", "50s", "--timeout", "4s") as server:
        assert server.predict("m", [1]) == (200, {"outputs": [2]})


def test_replies_that_no_one_reads_are_limited(tmp_path):
    publish(tmp_path / "m", "g (int64[1] size) => (y) {y = ConstantOfShape(size)}")
    size = {"name": "size", "datatype": "INT64", "shape": [1], "data": [75 << 20]}
    body = json.dumps({"inputs": [size], "parameters": {"binary_data_output": True}})
    request = f"POST /v2/models/m/infer HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    with Server(tmp_path) as server, ExitStack() as connections:
        statuses = []
        for _ in range(4):
            connection = connections.enter_context(server.connect())
            connection.sendall(request.encode())
            statuses.append(connection.recv(12)[-3:])
        assert statuses == [b"200", b"200", b"200", b"503"]
        assert server.predict("m", [1]) == (200, {"outputs": [0]})


def test_a_run_whose_client_has_gone_ends_by_its_deadline(tmp_path):
    publish(tmp_path / "m", LOOP)
    body = json.dumps({"inputs": FOR_EVER})
    with Server(tmp_path, "--timeout", "200ms") as server:
        with server.connect() as connection:
            head = f"POST /v1/models/m:predict HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n"
            connection.sendall((head + body).encode())
        eventually(lambda: 'model="m",code="504"} 1' in server.ask("/metrics")[1])


def test_the_memory_limit(tmp_path):
    publish(tmp_path / "m", FILL)
    with Server(tmp_path, "--memory-limit", "1M") as server:
        status, reply = server.predict("m", [10**9])
        assert status == 413 and "memory" in reply["error"]
        assert server.predict("m", [10])[0] == 200


def test_sigterm_answers_what_has_begun(tmp_path):
    publish(tmp_path / "m", adding(1))
    with Server(tmp_path, "--batch-wait", "1s") as server, ThreadPoolExecutor() as pool:
        with server.connect() as idle:
            waiting = pool.submit(server.predict, "m", [1])
            eventually(lambda: server.metric('frieze_queued_requests{model="m"}') or waiting.done())
            server.process.send_signal(signal.SIGTERM)
            assert waiting.result() == (200, {"outputs": [2]})
            assert idle.recv(1) == b""
        assert server.process.wait() == 0


def test_versions_are_swapped_without_dropping_a_request(tmp_path):
    publish(tmp_path / "m" / "1", adding(1))
    done = threading.Event()
    with Server(tmp_path, "--poll", "10ms") as server, ThreadPoolExecutor() as pool:

        def keep_asking():
            tensor = {"name": "x", "datatype": "FP32", "shape": [1], "data": [0]}
            while not done.is_set():
                status, reply = server.ask("/v2/models/m/infer", {"inputs": [tensor]})
                assert status == 200
                assert reply["outputs"][0]["data"] == [int(reply["model_version"])]

        def answers(number):
            eventually(lambda: server.predict("m", [0])[1] == {"outputs": [number]})

        def is_refused(number):
            path = f"/v2/models/m/versions/{number}"
            eventually(lambda: "joined" in server.ask(path)[1].get("error", ""))

        askers = [pool.submit(keep_asking) for _ in range(3)]
        try:
            publish(tmp_path / "m" / "9", adding(9))
            answers(9)
            publish(tmp_path / "m" / "10", HALVED.replace("H, W", "5, 4"))
            is_refused(10)
            states = server.ask("/v1/models/m")[1]["model_version_status"]
            assert [(s["version"], s["state"]) for s in states] == [
                ("9", "AVAILABLE"),
                ("10", "END"),
            ]
            publish(tmp_path / "m" / "10", adding(10))
            answers(10)
            failures = server.metric('frieze_load_failures_total{model="m"}')
            (tmp_path / "m" / "10" / "model.onnx").write_text("cut sh")
            eventually(lambda: server.metric('frieze_load_failures_total{model="m"}') > failures)
            assert server.predict("m", [0])[1] == {"outputs": [10]}
            shutil.rmtree(tmp_path / "m" / "10")
            answers(9)
        finally:
            done.set()
        for asker in askers:
            asker.result()


def test_models_come_and_go(tmp_path):
    with Server(tmp_path, "--poll", "10ms") as server:
        publish(tmp_path / "m" / "1", adding(1))
        eventually(lambda: server.predict("m", [0])[0] == 200)
        shutil.rmtree(tmp_path / "m")
        eventually(lambda: server.ask("/v2/repository/index", b"") == (200, []))


def test_an_empty_folder_may_become_one_model(tmp_path):
    (tmp_path / "m").mkdir()
    with Server(tmp_path / "m", "--poll", "10ms") as server:
        publish(tmp_path / "m" / "1", adding(1))
        eventually(lambda: server.predict("m", [0])[0] == 200)


@pytest.mark.parametrize(("first", "name"), [("", "model"), ("7", "7")])
def test_a_model_with_others_beside_it_is_not_the_only_one(tmp_path, first, name):
    publish(tmp_path / first, adding(1))
    publish(tmp_path / "other" / "1", adding(2))
    with Server(tmp_path) as server:
        assert {m["name"] for m in server.ask("/v2/repository/index", b"")[1]} == {name, "other"}


def test_it_is_not_ready_if_every_model_is_broken(tmp_path):
    (tmp_path / "junk.onnx").write_text("junk")
    with Server(tmp_path) as server:
        assert (server.ask("/v2/health/live")[0], server.ask("/v2/health/ready")[0]) == (200, 503)


def test_a_saved_model_answers_by_signature(tmp_path):
    def signature(key, output):
        ends = "inputs { key: 'in' value { name: 'x:0' } }"
        ends += f"outputs {{ key: 'out' value {{ name: '{output}:0' }} }}"
        return f"signature_def {{ key: '{key}' value {{ {ends} }} }}"

    nodes = """node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }
      node { name: 'neg' op: 'Neg' input: 'x' } node { name: 'square' op: 'Square' input: 'x' }"""
    for name, key in {"usual/1": "serving_default", "odd/1/model.savedmodel": "first"}.items():
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "saved_model.pbtxt").write_text(
            "meta_graphs { meta_info_def { tags: 'serve' } "
            f"graph_def {{ {nodes} }} {signature(key, 'neg')} {signature('second', 'square')} }}"
        )
    with Server(tmp_path) as server:
        assert server.predict("usual", {"in": [3]}) == (200, {"outputs": [-3]})
        assert 'it serves "first", "second"' in server.predict("odd", [3])[1]["error"]
        for name in ("usual", "odd"):
            request = {"instances": [3], "signature_name": "second"}
            assert server.ask(f"/v1/models/{name}:predict", request)[1] == {"predictions": [9]}


def test_loading_and_unloading_on_request(tmp_path):
    publish(tmp_path / "m" / "1", adding(1))
    with Server(tmp_path, "--poll", "0") as server:
        publish(tmp_path / "m" / "2", adding(2))
        assert server.ask("/v2/repository/models/m/unload", b"{}")[0] == 200
        assert "unloaded" in server.predict("m", [0])[1]["error"]
        assert server.ask("/v2/repository/models/m/load", b"{}")[0] == 200
        publish(tmp_path / "m" / "3", "g (float[1] x) => (y) {y = my.Rare(x)}")
        status, reply = server.ask("/v2/repository/models/m/load", b"{}")
        assert status == 400 and "Rare" in reply["error"]
        assert server.predict("m", [0]) == (200, {"outputs": [2]})


def test_a_broken_model_leaves_the_others_serving(tmp_path):
    publish(tmp_path / "good" / "1", adding(1))
    publish(tmp_path / "good" / "2", HALVED.replace("H, W", "5, 4"))
    (tmp_path / "good" / "config.pbtxt").write_text('name: "good"')
    publish(tmp_path / "two" / "1", adding(1))
    (tmp_path / "two" / "1" / "model.graphdef").touch()
    (tmp_path / ".hidden").mkdir()
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "README.md").touch()
    with Server(tmp_path) as server:
        assert server.predict("good", [0]) == (200, {"outputs": [1]})
        status, reply = server.predict("two", [0])
        assert status == 404 and "several models" in reply["error"]
        assert {m["name"] for m in server.ask("/v2/repository/index", b"")[1]} == {"good", "two"}


@pytest.mark.parametrize(
    ("path", "flags", "name"),
    [
        ("m/", [], "m"),
        ("m/3", [], "3"),
        ("m/3/model.onnx", [], "model"),
        ("m/3/model.onnx", ["--name", "n"], "n"),
    ],
)
def test_one_model_and_its_name(tmp_path, path, flags, name):
    publish(tmp_path / "m" / "3", ADD)
    with Server(f"{tmp_path}/{path}", "-o", "sum", *flags) as server:
        assert server.predict(name, {"a": [1], "b": [2]}) == (200, {"outputs": [3]})


@pytest.mark.parametrize("from_file", [True, False])
def test_the_token(tmp_path, from_file):
    publish(tmp_path / "m", adding(1))
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfs3cret+/=\r\n")
    flags = ["--token-file", tmp_path / "token"] if from_file else []
    env = {"FRIEZE_TOKEN": "other" if from_file else "s3cret+/="}
    with Server(tmp_path, "--log-requests", *flags, env=env) as server:

        def status(path, token):
            return server.ask(path, headers={"Authorization": token})[0]

        assert server.ask("/v2/health/ready")[0] == 200
        assert server.predict("m", [0])[0] == server.ask("/metrics")[0] == 401
        for wrong in ("Bearer other", "Bearer s3cret", "Bearer s3cret+/=s3cret+/=", "s3cret+/="):
            assert status("/v2/models/m", wrong) == 401
        assert status("/v2/models/m", "bearer s3cret+/=") == 200
        assert "s3cret" not in server.errors()


def test_each_request_is_one_line_of_the_log(tmp_path):
    publish(tmp_path / "m", adding(1))
    with Server(tmp_path, "--log-requests") as server:
        server.predict("m", [0])
        server.ask("/v2/models/%0A%1B%22%FF")
        good, bad = map(json.loads, server.errors().splitlines()[-2:])
    assert (good["method"], good["model"], good["status"]) == ("POST", "m", 200)
    assert (bad["path"], bad["status"]) == ('/v2/models/\n\x1b"\ufffd', 404)


def test_the_examples_in_the_manual(tmp_path):
    """Runs each command of docs/serving.md's session, and compares what it prints."""
    manual = (EXAMPLES.parent / "docs" / "serving.md").read_text()
    text = "".join(re.findall(r"```console\n(.*?)```", manual, re.DOTALL)).replace("\\\n", "")
    steps = [step.partition("\n")[::2] for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]]
    (tmp_path / "examples").symlink_to(EXAMPLES)
    start = next(i for i, (command, _) in enumerate(steps) if command.startswith("frieze serve"))
    for command, _ in steps[:start]:
        subprocess.run(command, shell=True, cwd=tmp_path, check=True)
    assert len(steps) > start + 3
    with Server(tmp_path / steps[start][0].split()[2]) as server:
        for command, expected in steps[start + 1 :]:
            command = command.replace("localhost:8000", server.address)
            printed = subprocess.check_output(command, shell=True, cwd=tmp_path, text=True)
            pattern = ".*".join(map(re.escape, expected.strip().split("...")))
            assert re.fullmatch(pattern, printed.strip(), re.DOTALL), printed
