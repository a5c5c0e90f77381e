"""frieze.ray, on a real cluster of two nodes that keeps to this machine."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from pathlib import Path

import frieze
import numpy as np
import pytest
from graphs import EXAMPLES, HALVED, model, proto, session
from servers import eventually

# Ray reads these as it is imported. With its reports off, it would still report that they are off.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_USAGE_STATS_REPORT_URL"] = ""
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # Loopback only, on any system.
ray = pytest.importorskip("ray")

import frieze.ray  # noqa: E402
import pyarrow as pa  # noqa: E402
import pyarrow.parquet as pq  # noqa: E402
from ray import cluster_utils, serve  # noqa: E402

NEGATE = "g (float[N, L] x) => (float[N, L] y) {y = Neg(x)}"
CENTRE = "g (float[N, L] x) => (y) {mean = ReduceMean(x) y = Sub(x, mean)}"
# Slow enough for a job to be caught half-way.
SLOW = """g (float[N, L] x) => (float[N, L] y) <int64 trips = {100000}> {
  y = Loop <body = b (int64 i, bool go, float[N, L] v) => (bool on, float[N, L] w) {
    on = Identity(go)
    turned = Cos(v)
    w = Add(turned, x)
  }> (trips, "", x)
}"""


@pytest.fixture(scope="module")
def cluster():
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        # Without this file, Ray asks the clouds' metadata addresses where it is.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        patch.setenv("HOME", home)
        patch.setenv("RAY_TMPDIR", home)
        # Each of Ray's many processes would otherwise take seconds to compile it anew.
        patch.setenv("PYTHONPYCACHEPREFIX", home)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("RAY_DATA_PARQUET_FOOTER_NUM_ACTORS", "1")
        size = {"num_cpus": 2, "object_store_memory": 200 << 20}
        nodes = cluster_utils.Cluster(
            initialize_head=True, head_node_args={"include_dashboard": False, **size}
        )
        try:
            nodes.add_node(**size)
            ray.init(address=nodes.address)
            yield nodes
        finally:
            ray.shutdown()
            nodes.shutdown()


def cells(*rows):
    return np.fromiter((np.array(row) for row in rows), object)


def test_rows_of_any_length_and_dtype():
    scored = frieze.ray.Predictor(model(NEGATE), columns={"x": "a", "y": "b"})(
        {"a": cells([1], [2, 3], [4])}
    )
    assert [y.tolist() for y in scored["b"]] == [[-1], [-2, -3], [-4]]
    assert set(scored) == {"a", "b"}


def test_a_row_does_not_depend_on_its_batch():
    scored = frieze.ray.Predictor(model(CENTRE))({"x": np.float32([[1, 3], [10, 30]])})
    assert scored["y"].tolist() == [[-1, 1], [-10, 10]]


def test_flat_cells_fill_a_fixed_shape():
    summed = model("""g (float[1, 2, 2] x) => (y) <int64[1] axis = {1}> {
      y = ReduceSum <keepdims = 0> (x, axis)
    }""")
    scored = frieze.ray.Predictor(summed)({"x": cells([1, 2, 3, 4], [5, 6, 7, 8])})
    assert scored["y"].tolist() == [[4, 6], [12, 14]]


@pytest.mark.parametrize(
    ("batch", "reason"),
    [
        ({"z": cells([1])}, 'no column "x"'),
        ({"x": np.array([None], object)}, "has a null"),
        ({"x": cells([1]), "y": cells([1])}, 'would replace the column "y"'),
        ({"x": cells(["a"])}, "float32 cannot hold"),
    ],
)
def test_cells_that_do_not_fit(batch, reason):
    with pytest.raises(frieze.InvalidInputError, match=reason):
        frieze.ray.Predictor(model(NEGATE))(batch)


def test_the_last_row_is_checked_before_the_job(cluster):
    images = [np.zeros((1, size, 4)).tolist() for size in (2, 4, 6, 7)]
    rows = ray.data.from_arrow([pa.table({"image": [image]}) for image in images])
    with pytest.raises(frieze.InvalidInputError, match=r"(?s)\[1, 7, 4\].*joined"):
        frieze.ray.predict(rows, model(HALVED))
    scored = frieze.ray.predict(rows.limit(3), model(HALVED)).take_all()
    assert sorted(row["y"].shape for row in scored) == [(2, 2, 4), (2, 4, 4), (2, 6, 4)]


@pytest.mark.parametrize(("share", "threads"), [(0.5, 1), (2, 2)])
def test_an_actor_keeps_to_its_share(cluster, share, threads):
    class Asked(frieze.ray.Predictor):
        def threads(self):
            return self._worker.session.threads

    asked = ray.remote(Asked).options(num_cpus=share).remote(model(NEGATE))
    assert ray.get(asked.threads.remote()) == session(NEGATE, threads=threads).threads


def test_the_example_outlives_a_worker(cluster, tmp_path):
    random = np.random.default_rng(0)
    rows = [random.standard_normal(1 + i % 3).tolist() for i in range(240)]
    (tmp_path / "in").mkdir()
    for start in range(0, len(rows), 10):
        part = pa.table({"id": range(start, start + 10), "x": rows[start : start + 10]})
        pq.write_table(part, tmp_path / "in" / f"{start}.parquet")
    (tmp_path / "slow.onnx").write_bytes(proto(SLOW).SerializeToString())

    def predictors():
        actors = ray._private.state.actors(actor_state_name="ALIVE").values()
        return [actor for actor in actors if "Predictor" in actor["ActorClassName"]]

    def nodes_at_work():
        return len({worker["Address"]["NodeID"] for worker in predictors()})

    def is_under_way():
        return len(list(tmp_path.glob("out/*.parquet"))) >= 4 and nodes_at_work() == 2

    # Ray only tries to spread its actors, but three do not fit on one node.
    example = EXAMPLES / "python" / "score_parquet.py"
    command = [sys.executable, example, "slow.onnx", "in", "out", "--actors=3", "--task-rows=10"]
    env = {**os.environ, "RAY_ADDRESS": cluster.address}
    with subprocess.Popen(command, cwd=tmp_path, env=env) as job:
        eventually(lambda: is_under_way() or job.poll() is not None)
        assert nodes_at_work() == 2
        os.kill(predictors()[0]["Pid"], signal.SIGKILL)
        assert job.wait() == 0

    scored = ray.data.read_parquet(str(tmp_path / "out")).take_all()
    assert sorted(row["id"] for row in scored) == list(range(len(rows)))
    alone = session(SLOW)
    for row in scored:
        np.testing.assert_array_equal(row["y"], alone.run({"x": [rows[row["id"]]]})["y"][0])


def test_a_deployment_is_checked_first():
    with pytest.raises(frieze.InvalidInputError, match="joined"):
        frieze.ray.deployment(model(HALVED), shapes={"image": (1, 1, 3, 4)})
    with pytest.raises(frieze.InvalidModelError, match="joined"):
        frieze.ray.deployment(model(HALVED.replace("H, W", "3, 4")))


def test_deployments(cluster):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def post(body):
        try:
            reply = urllib.request.urlopen(f"http://127.0.0.1:{port}/negate", body.encode())
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            return reply.status, json.load(reply)

    serve.start(http_options={"host": "127.0.0.1", "port": port}, proxy_location="HeadOnly")
    try:
        requests = [[[1, 3]], [[10, 30], [2, 2]], [[5]], [1]]
        for name, graph in {"negate": NEGATE, "centre": CENTRE}.items():
            app = frieze.ray.deployment(model(graph), batch_wait=0.2)
            handle = serve.run(app, name=name, route_prefix=f"/{name}")
            assert handle.options(method_name="_threads").remote().result() == 1
            *replies, wrong = [handle.run.remote({"x": x}) for x in requests]
            for x, reply in zip(requests, replies, strict=False):
                np.testing.assert_array_equal(
                    reply.result()["y"], session(graph).run({"x": x})["y"]
                )
            with pytest.raises(frieze.InvalidInputError, match="the model wants"):
                wrong.result()
        assert post('{"inputs": {"x": [[1, 2]]}}') == (200, {"outputs": {"y": [[-1, -2]]}})
        assert {post(body)[0] for body in ("{", "[]", '{"inputs": {"x": [["a"]]}}')} == {400}
    finally:
        serve.shutdown()
