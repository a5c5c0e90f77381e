"""Runs a program that was written for ONNX Runtime, with Frieze in its place."""

import importlib.util
import runpy
import sys
from pathlib import Path
from types import ModuleType

from frieze.onnxruntime import install

USAGE = "usage: python -m frieze.onnxruntime (SCRIPT | -m MODULE) [ARGUMENT ...]"


def _is_module(name: str) -> bool:
    try:
        return importlib.util.find_spec(name) is not None
    except (ImportError, ValueError):
        return False


def _run_script(path: Path) -> None:
    """As Python does, and runpy does not: __file__ is absolute, and __main__ outlasts the script.

    Its threads and exit handlers may still pickle its classes.
    """
    if path.suffix != ".py" or path.is_dir():
        runpy.run_path(str(path), run_name="__main__")  # It knows folders, archives and bytecode.
        return
    sys.modules["__main__"] = module = ModuleType("__main__")
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))


def main(arguments: list[str]) -> int:
    install()
    match arguments:
        case ["-h" | "--help", *_]:
            print(USAGE, __doc__, sep="\n\n")
        case ["-m", module, *_] if not _is_module(module):
            print(f"there is no module {module!r}", USAGE, sep="\n", file=sys.stderr)
            return 2
        case ["-m", module, *rest]:
            sys.argv = [module, *rest]
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [script, *_] if Path(script).exists():
            sys.argv = arguments
            if not sys.flags.safe_path:
                # Python put the current folder there, and a script expects its own.
                sys.path[0] = str(Path(script).resolve().parent)
            _run_script(Path(script).absolute())
        case [script, *_] if not script.startswith("-"):
            print(f"there is no script {script!r}", USAGE, sep="\n", file=sys.stderr)
            return 2
        case _:
            print(USAGE, file=sys.stderr)
            return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
