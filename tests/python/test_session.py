"""A session's options, and its manners among threads and processes."""

import gc
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import frieze
import numpy as np
import pytest
from graphs import ADD, LOOP, session

ENDLESS = {"trips": 2**62, "x": 0}
PRODUCT = "g (float[N, N] x) => (float[N, N] y) {square = MatMul(x, x) y = Tanh(square)}"
RANDOM = "g (float[N] x) => (float[N] y) {y = RandomUniformLike(x)}"


def matrix(size):
    return {"x": np.random.default_rng(size).normal(0, 0.1, (size, size)).astype(np.float32)}


def test_outputs_picks():
    runner, inputs = session(ADD), {"a": [2], "b": [3]}
    assert list(runner.run(inputs)) == ["sum", "product"]
    assert runner.run(inputs, outputs=("product",)) == {"product": 6}
    for outputs, words in [(["prodct"], "product"), ("sum", "list of names")]:
        with pytest.raises(frieze.InvalidInputError, match=words):
            runner.run(inputs, outputs=outputs)


@pytest.mark.parametrize(
    "options",
    [
        {"threads": -1},
        {"threads": 1.5},
        {"threads": 2**40},
        {"seed": -1},
        {"memory_limit": "lots"},
        {"memory_limit": 0},
    ],
)
def test_bad_options(options):
    with pytest.raises(frieze.InvalidInputError, match=next(iter(options))):
        session(ADD, **options)


@pytest.mark.parametrize(
    ("ort", "omp", "threads"),
    [("1", "", 1), ("", "1", 1), ("", "1,4", 1), ("2", "1", 2), ("0", "1", 1), ("x", "-1", 0)],
)
def test_the_environment_gives_the_default_threads(monkeypatch, ort, omp, threads):
    monkeypatch.setenv("ORT_INTRA_OP_NUM_THREADS", ort)
    monkeypatch.setenv("OMP_NUM_THREADS", omp)
    available = session(ADD, threads=0).threads
    assert session(ADD).threads == min(threads or available, available)
    assert session(ADD, threads=2).threads == min(2, available)


def test_outputs_may_be_any_collection_of_names():
    runner = session(ADD)
    for names in ({"sum"}, {"sum": 0}.keys(), iter(["sum"])):
        assert list(runner.run({"a": [1], "b": [2]}, outputs=names)) == ["sum"]


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"outputs": [0]}, frieze.InvalidInputError, "outputs is a list of names"),
        ({"timeout": "200ms"}, frieze.InvalidInputError, "timeout is a number of seconds"),
        ({"cancel": True}, TypeError, "cancel is a frieze.Cancel"),
    ],
)
def test_an_option_of_the_wrong_type_is_named(options, error, words):
    with pytest.raises(error, match=words):
        session(ADD).run({"a": [1], "b": [2]}, **options)


def test_timeout():
    runner = session(LOOP)
    for timeout in (0.01, 0, float("-inf")):
        with pytest.raises(frieze.DeadlineError):
            runner.run(ENDLESS, timeout=timeout)
    with pytest.raises(frieze.InvalidInputError, match="timeout"):
        runner.run(ENDLESS, timeout=float("nan"))
    assert runner.run({"trips": 3, "x": 0}, timeout=float("inf"))["y"] == 3


def test_another_thread_runs_python_and_cancels():
    runner, cancel = session(LOOP), frieze.Cancel()
    threading.Timer(0.05, cancel.cancel).start()
    with pytest.raises(frieze.DeadlineError):
        runner.run(ENDLESS, cancel=cancel, timeout=60)
    assert cancel.cancelled
    assert runner.run({"trips": 3, "x": 0}, cancel=frieze.Cancel())["y"] == 3


def test_memory():
    runner = session(PRODUCT, memory_limit="2M")
    estimate = runner.estimate_memory({"x": (1024, 1024)})
    assert estimate.complete
    assert estimate.bytes >= 4 << 20
    with pytest.raises(frieze.OutOfMemoryError):
        runner.run(matrix(1024))
    before = runner.run(matrix(8))["y"]
    runner.trim()
    assert runner.run(matrix(8))["y"].tobytes() == before.tobytes()


def test_seeds():
    def draw(runner, **options):
        return runner.run({"x": [0] * 8}, **options)["y"].tolist()

    one, other = session(RANDOM, seed=1), session(RANDOM, seed=1)
    assert draw(one) == draw(other) != draw(one)
    assert draw(one, seed=2) == draw(other, seed=2) != draw(one, seed=3)


def test_eight_threads_give_the_same_bits_as_one():
    runner, sizes = session(PRODUCT), [1, 7, 64, 129, 200] * 40
    alone = {size: runner.run(matrix(size))["y"].tobytes() for size in set(sizes)}
    with ThreadPoolExecutor(8) as pool:
        together = pool.map(lambda size: runner.run(matrix(size))["y"].tobytes(), sizes)
    assert [bits == alone[size] for size, bits in zip(sizes, together, strict=True)] == [True] * 200


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_session_made_before_fork_runs_and_is_destroyed_in_the_child():
    runners = [session(PRODUCT, threads=2)]
    expected = runners[0].run(matrix(256))["y"].tobytes()  # Large enough to start the pool.

    def child():
        assert runners[0].run(matrix(256))["y"].tobytes() == expected
        runners.clear()
        gc.collect()

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(120)
    assert process.exitcode == 0
    assert runners[0].run(matrix(256))["y"].tobytes() == expected
