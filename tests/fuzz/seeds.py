#!/usr/bin/env python3
"""seeds.py BUILD_FOLDER CORPUS_FOLDER

Gives each fuzzer its first inputs: the files that the loaders' tests write, the examples, ONNX's
operator tests, and the small models in the folders that FRIEZE_CASES lists.
"""

import gzip
import hashlib
import io
import json
import os
import struct
import subprocess
import sys
import tempfile
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.loader import load_model_tests

ROOT = Path(__file__).resolve().parents[2]
SEPARATOR = b"\n-- next file --\n"
LARGEST = 32 << 10

Seeds = Iterator[tuple[str, bytes]]  # The fuzzer, and an input.


def saved_model(files: dict[str, bytes]) -> Seeds:
    others = [(path.encode(), data) for path, data in files.items() if "/" in path]
    for name in files.keys() & {"saved_model.pb", "saved_model.pbtxt"}:
        yield "saved_model", SEPARATOR.join([files[name], *(x for pair in others for x in pair)])


def sorted_out(name: str, data: bytes) -> Seeds:
    if name.endswith((".npy", ".npz", ".png", ".jpg")) or data.startswith((b"\x93NUMPY", b"PK")):
        yield "tensor_file", data
    elif name.endswith(".onnx") or data.startswith((b"ir_version", b"\x08")):
        yield "onnx", data
    else:
        yield "graph_def", data


def from_tests(build: Path) -> Seeds:
    with tempfile.TemporaryDirectory() as kept:
        test = [str(build / "tests" / "loaders_test"), "--gtest_brief=1"]
        subprocess.run(test, cwd=ROOT, env={**os.environ, "FRIEZE_KEEP_FILES": kept}, check=True)
        folders: dict[str, dict[str, bytes]] = {}
        for step in sorted(Path(kept).iterdir(), key=lambda path: int(path.name)):
            for file in filter(Path.is_file, step.rglob("*")):
                folder, _, rest = str(file.relative_to(step)).partition("/")
                if rest:
                    folders.setdefault(folder, {})[rest] = file.read_bytes()
                    yield from saved_model(folders[folder])
                else:
                    yield from sorted_out(folder, file.read_bytes())


def from_folders() -> Seeds:
    for folder in filter(
        None, [str(ROOT / "examples"), *os.environ.get("FRIEZE_CASES", "").split(":")]
    ):
        for file in Path(folder).rglob("*"):
            if file.name == "saved_model.pb":
                files = filter(Path.is_file, file.parent.rglob("*"))
                yield from saved_model(
                    {str(f.relative_to(file.parent)): f.read_bytes() for f in files}
                )
            elif (
                file.suffix in (".onnx", ".pb", ".pbtxt", ".npy") and file.stat().st_size < LARGEST
            ):
                yield from sorted_out(file.name, file.read_bytes())


def from_onnx() -> Seeds:
    """With the inputs as weights, so that the fuzzer can change their values."""
    with warnings.catch_warnings(action="ignore"):
        tests = load_model_tests(kind="node")
    for test in tests:
        assert test.model and test.data_sets
        if "expanded" in test.name:  # Long graphs of the commonest ops.
            continue
        graph = test.model.graph
        for info, value in zip(graph.input, test.data_sets[0][0], strict=False):
            if isinstance(value, np.ndarray | np.generic):
                value = onnx.numpy_helper.from_array(np.asarray(value))
            if isinstance(value, onnx.TensorProto):
                value.name = info.name
                graph.initializer.append(value)
                if value.ByteSize() < 100:
                    yield "tensor_file", value.SerializeToString()
        if test.model.graph.node[0].op_type == "ImageDecoder":
            yield "tensor_file", graph.initializer[0].raw_data
        weights = {weight.name for weight in graph.initializer}
        inputs = [info for info in graph.input if info.name not in weights]
        first = list(graph.input[:1]) if graph.initializer and not inputs else []
        graph.ClearField("input")
        graph.input.extend(inputs)
        yield "onnx", test.model.SerializeToString()
        if first:  # With one input left, not all is folded.
            graph.input.extend(first)
            del graph.initializer[[w.name for w in graph.initializer].index(first[0].name)]
            yield "onnx", test.model.SerializeToString()


def tensor_files() -> Seeds:
    for dtype in ("?", "<i2", ">f4", "<c8", "S3", "<U2"):
        array = np.asfortranarray(np.ones((2, 3), dtype))
        for save in (np.save, np.savez, np.savez_compressed):
            save(file := io.BytesIO(), array)
            yield "tensor_file", file.getvalue()


def checkpoints() -> Seeds:
    def row(key: bytes, value: bytes) -> bytes:
        return bytes([0, len(key), len(value)]) + key + value

    for dtype, data in ((1, b"12345678"), (7, b"\1\2crc.abc"), (10, b"\1\2")):
        entry = bytes([8, dtype, 18, 4, 18, 2, 8, 2, 40, len(data), 53]) + b"crc."
        block = row(b"", b"\x08\x01") + row(b"a", entry) + struct.pack("<II", 0, 1)
        literal = bytes([len(block), 0xF0, len(block) - 1]) + block
        yield "checkpoint", SEPARATOR.join([block + b"\0", data])
        yield "checkpoint", SEPARATOR.join([literal + b"\1", data, b"10 4 0,5:-"])


def literals() -> Seeds:
    texts = ["[[1, 2], [3.5e1, -inf]]", '["a\\n", "\\u00e9"]', "true", "1+2j", "strip=7xW", "[7,?]"]
    texts += ["1.5 GiB", "1/255,2,3", "W % 6 == 5 and max(W, 3) // 2 <= 9", "W in (5, 6) or W > 9"]
    for text in texts:
        yield "literal", text.encode()


def requests() -> Seeds:
    def tensor(datatype: str, **more: object) -> dict[str, object]:
        return {"inputs": [{"name": "x", "datatype": datatype, "shape": [1, 2], **more}]}

    binary = {"parameters": {"binary_data_size": 8}}
    posts: list[tuple[str, object, bytes]] = [
        ("/v2/models/t1/infer", tensor("FP32", data=[1.5, float("nan")]) | {"id": "a"}, b""),
        ("/v2/models/t1/versions/1/infer", tensor("FP32", **binary), bytes(8)),
        ("/v2/models/t8/infer", tensor("BYTES", **binary) | {"outputs": [{"name": "x"}]}, bytes(8)),
        ("/v2/models/t9/infer", tensor("BOOL", data=[[True, False]]), b""),
        ("/v2/models/t10/infer", tensor("FP16", data=[1, 2]), b""),
        ("/v1/models/t7:predict", {"instances": [{"x": [1], "y_bytes": 2}]}, b""),
        ("/v1/models/t8:predict", {"inputs": {"x": [{"b64": "/w=="}]}, "signature_name": ""}, b""),
        ("/v1/models/life:predict", {"instances": [[1, 0], [0, 1]]}, b""),
        ("/v2/repository/index", {"ready": True}, b""),
    ]
    for path, body, data in posts:
        text = json.dumps(body).encode()
        yield "server", SEPARATOR.join([path.encode(), text, data])
        head = f"POST {path} HTTP/1.1\r\nInference-Header-Content-Length: {len(text)}\r\n".encode()
        for name, pack in (
            (b"identity", bytes),
            (b"gzip", gzip.compress),
            (b"deflate", zlib.compress),
        ):
            sent, start = pack(text + data), head + b"Content-Encoding: %s\r\n" % name
            yield "server", start + b"Content-Length: %d\r\n\r\n%s" % (len(sent), sent)
            chunks = b"%x\r\n%s\r\n0\r\n\r\n" % (len(sent), sent)
            yield (
                "server",
                start + b"Expect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks,
            )
    for path in ("metrics", "v2/models/t1/config", "v2/models/t%31?a=b", "v1/models/t7/metadata"):
        yield "server", f"GET /{path} HTTP/1.1\r\nRange: bytes=0-1\r\n\r\n".encode() * 2


def main() -> None:
    build, corpus = (Path(argument).resolve() for argument in sys.argv[1:])
    makers = (from_folders, from_onnx, tensor_files, checkpoints, literals, requests)
    for seeds in (from_tests(build), *(make() for make in makers)):
        for fuzzer, data in seeds:
            if len(data) <= LARGEST * (4 if fuzzer == "saved_model" else 1):
                (corpus / fuzzer).mkdir(parents=True, exist_ok=True)
                (corpus / fuzzer / hashlib.sha1(data).hexdigest()).write_bytes(data)


if __name__ == "__main__":
    main()
