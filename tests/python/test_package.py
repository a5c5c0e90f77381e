"""The package as a whole, each time in a new process."""

import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import frieze
import pytest
from graphs import EXAMPLES

OPEN_DIGITS = f"""
import numpy, frieze
session = frieze.Session(frieze.load({str(EXAMPLES / "digits.onnx")!r}))
inputs = {{"strip": numpy.load({str(EXAMPLES / "strip.npy")!r})}}
"""

# Each peer does some work with its own protobuf, and the engines must agree.
USES = {
    "frieze": f"""{OPEN_DIGITS}
assert session.run(inputs)["digits"].tolist() == DIGITS
assert frieze.load({str(EXAMPLES / "life.pbtxt")!r}).check().ok
""",
    "onnx": f"onnx.checker.check_model({str(EXAMPLES / 'digits.onnx')!r})",
    "onnxruntime": f"""
peer = onnxruntime.InferenceSession({str(EXAMPLES / "digits.onnx")!r})
strip = __import__("numpy").load({str(EXAMPLES / "strip.npy")!r})
assert peer.run(["digits"], {{"strip": strip}})[0].tolist() == DIGITS
""",
    "tensorflow": """
replace = tensorflow.function(lambda: tensorflow.strings.regex_replace("aa", "a+", "b"))
assert replace().numpy() == b"b"
""",
}
DIGITS = "3141592653"


def python(*arguments):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=600,
        env={**os.environ, "ORT_DISABLE_TELEMETRY": "1"},
        check=False,
    )


def succeeds(*arguments):
    done = python(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_example():
    assert succeeds(EXAMPLES / "python" / "read_digits.py").splitlines()[-1] == DIGITS


def test_the_command():
    assert frieze.__version__ in succeeds("-m", "frieze", "--version")
    report = json.loads(succeeds("-m", "frieze", "check", EXAMPLES / "digits.onnx", "--json"))
    assert report["inputs"][0]["name"] == "strip"
    refusal = python("-m", "frieze", "check", "absent.onnx")
    assert refusal.returncode == 2
    assert "absent.onnx" in refusal.stderr


def test_it_is_typed():
    folder = Path(frieze.__file__).parent
    assert (folder / "py.typed").exists()
    assert (folder / "_native.pyi").exists()


def test_the_process_may_end_while_daemon_threads_run():
    script = f"""{OPEN_DIGITS}
import threading
running = threading.Barrier(5)
def serve():
    running.wait()
    while True:
        session.run(inputs)
for _ in range(4):
    threading.Thread(target=serve, daemon=True).start()
running.wait()
session.run(inputs)
"""
    done = python("-c", script)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("step", [1, -1], ids=["frieze_last", "frieze_first"])
@pytest.mark.parametrize("peers", [["onnx"], ["tensorflow", "onnx", "onnxruntime"]], ids="+".join)
def test_it_shares_a_process_with_its_peers(peers, step):
    if absent := [peer for peer in peers if not importlib.util.find_spec(peer)]:
        pytest.skip(f"{absent} not installed")
    order = [*peers, "frieze"][::step]
    lines = [f"import {', '.join(order)}", f"DIGITS = {list(map(int, DIGITS))}"]
    succeeds("-c", "\n".join([*lines, *(USES[name] for name in order)]))


@pytest.mark.skipif("FRIEZE_FROM_WHEEL" not in os.environ, reason="only a wheel is self-contained")
def test_the_wheel_brings_its_libraries():
    listing = subprocess.check_output(["ldd", frieze._native.__file__], text=True)
    paths = [Path(word) for word in listing.split() if word.startswith("/")]
    outside = {path.name.split(".")[0] for path in paths if not path.is_relative_to(sys.prefix)}
    system = {"libc", "libgcc_s", "libm", "libstdc++", "libz"}
    assert {name for name in outside if not name.startswith("ld-linux")} <= system
