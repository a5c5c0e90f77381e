"""Imported as `onnxruntime`, this gives way to `frieze.onnxruntime`."""

import sys

from frieze.onnxruntime import install

if __name__ == "onnxruntime":
    del sys.modules[__name__]
    install()
