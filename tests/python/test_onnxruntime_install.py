"""The ways to put frieze.onnxruntime in ONNX Runtime's place, each in a process of its own."""

import subprocess
import sys

import onnx
import pytest
from graphs import proto

LAUNCH = ("-m", "frieze.onnxruntime")
APP = """
import multiprocessing, sys
import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument
import neighbour

def work(path):
    session = onnxruntime.InferenceSession(path)
    try:
        session.run(None, {"x": [1, 2, 3]})
    except InvalidArgument:
        return onnxruntime.__name__, session.run(None, {"x": [1, 2]})[0].tolist()

if __name__ == "__main__":
    print(*work(sys.argv[1]))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(*pool.apply_async(work, sys.argv[1:2]).get(60))
    sys.exit(7)
"""
ANSWERS = "frieze.onnxruntime [-1.0, -2.0]\n" * 2


def python(*arguments, cwd=None):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=120)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "app.py").write_text(APP)
    (tmp_path / "neighbour.py").touch()
    onnx.save(proto("g (float[2] x) => (float[2] y) { y = Neg(x) }"), tmp_path / "model.onnx")
    return tmp_path


def test_runs_a_script_and_the_processes_that_it_spawns(folder):
    done = python(*LAUNCH, folder / "app.py", folder / "model.onnx")
    assert (done.returncode, done.stdout) == (7, ANSWERS), done.stderr


def test_a_script_sees_what_it_would_under_python(tmp_path):
    (tmp_path / "app.py").write_text(
        "import atexit, pickle, sys\n"
        "class Job: pass\n"
        "print(__file__, sys.argv, sys.path[0])\n"
        "atexit.register(lambda: print(pickle.dumps(Job)))\n"
    )
    ours, plain = (python(*launch, "app.py", "-v", cwd=tmp_path) for launch in (LAUNCH, ()))
    assert (ours.stdout, ours.stderr) == (plain.stdout, plain.stderr)


def test_runs_a_module(folder):
    done = python(*LAUNCH, "-m", "app", "model.onnx", cwd=folder)
    assert (done.returncode, done.stdout) == (7, ANSWERS), done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "usage"),
        (["-m"], "usage"),
        (["absent.py"], "no script 'absent.py'"),
        (["-m", "absent"], "no module 'absent'"),
        (["-m", "absent.part"], "no module 'absent.part'"),
    ],
)
def test_a_wrong_call_says_so(arguments, words):
    done = python(*LAUNCH, *arguments)
    assert done.returncode == 2
    assert words in done.stderr


def test_install_may_be_repeated_and_covers_the_submodules():
    code = """
import importlib.util, frieze.onnxruntime as ours
ours.install()
ours.install()
import onnxruntime.capi._pybind_state as state, onnxruntime.transformers.io_binding_helper
print(onnxruntime is ours, state.Fail is ours.capi.onnxruntime_pybind11_state.Fail)
print(importlib.util.find_spec("onnxruntime") is not None)
"""
    done = python("-c", code)
    assert done.stdout.split() == ["True"] * 3, done.stderr


def test_install_refuses_to_come_second(tmp_path):
    (tmp_path / "onnxruntime.py").touch()
    done = python("-c", "import onnxruntime, frieze.onnxruntime as f; f.install()", cwd=tmp_path)
    assert "RuntimeError: onnxruntime is already imported" in done.stderr


def test_a_bare_alias_has_the_same_exceptions():
    code = """
import sys, frieze.onnxruntime as ours
from frieze.onnxruntime.capi.onnxruntime_pybind11_state import Fail as Ours
sys.modules["onnxruntime"] = ours
from onnxruntime.capi.onnxruntime_pybind11_state import Fail
print(Fail is Ours)
"""
    done = python("-c", code)
    assert done.stdout == "True\n", done.stderr
