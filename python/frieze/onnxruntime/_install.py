"""Makes `import onnxruntime` give this package."""

import importlib
import sys
from pathlib import Path

_MODULES = (
    "",
    ".capi",
    ".capi._pybind_state",
    ".capi.onnxruntime_inference_collection",
    ".capi.onnxruntime_pybind11_state",
    ".transformers",
    ".transformers.io_binding_helper",
)


def install() -> None:
    """From now on, `onnxruntime` in this process is Frieze's. No file is changed.

    Raises RuntimeError if the real one is already imported, since whoever imported it would go on
    using it unnoticed. A second call does nothing.
    """
    ours = {name: importlib.import_module(f"frieze.onnxruntime{name}") for name in _MODULES}
    if sys.modules.get("onnxruntime") not in (None, ours[""]):
        raise RuntimeError(
            "onnxruntime is already imported; call frieze.onnxruntime.install() before anything "
            "imports it, or start the program with `python -m frieze.onnxruntime`"
        )
    sys.modules.update({f"onnxruntime{name}": module for name, module in ours.items()})
    # A process that multiprocessing spawns inherits sys.path, and not sys.modules. The first entry
    # stays where it is, since programs take it for their own folder.
    alias = str(Path(__file__).with_name("_alias"))
    if alias not in sys.path:
        sys.path.insert(1, alias)
