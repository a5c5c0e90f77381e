#!/usr/bin/env python3
"""Measures `frieze serve` on one recorded ONNX case, with Debian's wrk.

serving.py overhead CASE   binary requests a second, over the runs a second of `frieze bench`
serving.py fastapi CASE    requests a second, over those of ONNX Runtime behind FastAPI
serving.py soak CASE       twice its capacity for minutes, with a new version every ten seconds
"""

import argparse
import asyncio
import collections
import contextlib
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Tensors = dict[str, NDArray[Any]]
Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]

DATATYPES = {"float32": "FP32", "int64": "INT64"}
JSON_LENGTH = "Inference-Header-Content-Length"
PATH = "/v2/models/m/infer"


def encoded(inputs: Tensors, binary: bool = True) -> tuple[int, bytes]:
    """The length of a request's JSON, and its body."""
    tensors = [
        {"name": name, "datatype": DATATYPES[x.dtype.name], "shape": x.shape}
        | (
            {"parameters": {"binary_data_size": x.nbytes}}
            if binary
            else {"data": x.ravel().tolist()}
        )
        for name, x in inputs.items()
    ]
    text = json.dumps({"inputs": tensors, "parameters": {"binary_data_output": binary}}).encode()
    return len(text), text + b"".join(x.tobytes() for x in inputs.values() if binary)


@dataclass
class Server:
    port: int
    pid: int

    def metric(self, name: str) -> float:
        with urllib.request.urlopen(f"http://127.0.0.1:{self.port}/metrics") as reply:
            lines = reply.read().decode().splitlines()
        return next(float(line.split()[-1]) for line in lines if re.match(rf"{name}[{{ ]", line))


@contextlib.contextmanager
def started(*command: Any, **env: str) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = [*map(str, command), "--port", str(port)]
    with subprocess.Popen(arguments, env=os.environ | env, stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield Server(port, process.pid)
        finally:
            process.terminate()


class Bench:
    def __init__(self, flags: argparse.Namespace, scratch: Path) -> None:
        self.flags, self.scratch = flags, scratch
        self.model = flags.case.absolute() / "model.onnx"
        self.inputs: Tensors = dict(np.load(flags.case / "a.in.npz"))

    def publish(self, version: int) -> None:
        (self.scratch / "m" / str(version)).mkdir(parents=True)
        (self.scratch / "m" / str(version) / "model.onnx").symlink_to(self.model)

    def serve(self) -> contextlib.AbstractContextManager[Server]:
        self.publish(1)
        return started(self.flags.program, "serve", self.scratch / "m", *self.flags.serve_flags)

    def frieze(self, verb: str, inputs: Tensors, *more: Any) -> str:
        np.savez(self.scratch / "in.npz", allow_pickle=False, **inputs)
        command = [self.flags.program, verb, self.model, "--inputs", self.scratch / "in.npz", *more]
        return subprocess.check_output(command, text=True)

    def rate(
        self, server: Server, binary: bool = True, path: str = PATH, seconds: int = 0
    ) -> float:
        length, body = encoded(self.inputs, binary)
        (self.scratch / "body").write_bytes(body)
        (self.scratch / "post.lua").write_text(
            f'wrk.method = "POST"\nwrk.headers["{JSON_LENGTH}"] = "{length}"\n'
            'wrk.headers["Content-Type"] = "application/json"\n'
            'wrk.body = io.open("body", "rb"):read("*a")\n'
        )
        command = ["wrk", "-t1", f"-c{self.flags.connections}", "-s", "post.lua", "--timeout=60s"]
        command += [f"-d{seconds or self.flags.seconds}s", f"http://127.0.0.1:{server.port}{path}"]
        said = subprocess.check_output(command, cwd=self.scratch, text=True)
        found = re.search(r"Requests/sec:\s*(\S+)", said)
        if not found or "Non-2xx" in said or "Socket errors" in said:
            sys.exit(said)
        return float(found[1])

    def overhead(self) -> None:
        with self.serve() as server:
            self.rate(server, seconds=1)
            pairs = []
            for _ in range(self.flags.rounds):
                alone = 1000 / json.loads(self.frieze("bench", self.inputs, "--json"))["median_ms"]
                pairs.append((self.rate(server), alone))
            compare("over frieze bench", pairs)
            print(
                f"{server.metric('frieze_batched_requests_total'):.0f} of",
                f"{server.metric('frieze_batch_size_sum'):.0f} requests shared a run",
            )

    def fastapi(self) -> None:
        uvicorn = [sys.executable, "-m", "uvicorn", "fastapi_peer:app", "--log-level=warning"]
        uvicorn += [f"--app-dir={Path(__file__).parent}", f"--workers={self.flags.workers}"]
        with (
            self.serve() as ours,
            started(*uvicorn, PEER_MODEL=str(self.model), ORT_DISABLE_TELEMETRY="1") as peer,
        ):
            self.rate(peer, path="/tuned", seconds=3)
            for path, binary in (("/usual", False), ("/tuned", False), ("/tuned", True)):
                pairs = [
                    (self.rate(ours, binary), self.rate(peer, binary, path))
                    for _ in range(self.flags.rounds)
                ]
                compare(f"{'binary' if binary else 'JSON'}, over {path}", pairs)

    def soak(self) -> None:
        trials = []
        for shift in range(16):  # They differ, so that rows which change places are seen.
            inputs = {name: np.roll(x, shift, axis=-1) for name, x in self.inputs.items()}
            self.frieze("run", inputs, "--save", self.scratch / "out.npz")
            trials.append((encoded(inputs), dict(np.load(self.scratch / "out.npz"))))
        with self.serve() as server:
            asyncio.run(Soak(self, server, trials).run(2 * self.rate(server)))


def compare(name: str, pairs: list[tuple[float, float]]) -> None:
    ours, theirs = (statistics.median(side) for side in zip(*pairs, strict=True))
    ratio = statistics.median(a / b for a, b in pairs)
    print(f"{name}: {ratio:.2f} times ({ours:.0f} and {theirs:.0f} a second)")


class Soak:
    """Sends at a steady rate, however slowly the answers come, and checks each."""

    def __init__(
        self, bench: Bench, server: Server, trials: list[tuple[tuple[int, bytes], Tensors]]
    ) -> None:
        self.bench, self.server, self.trials = bench, server, trials
        self.idle: collections.deque[Stream] = collections.deque()
        self.outcomes: collections.Counter[str] = collections.Counter()
        self.versions: set[str] = set()

    async def run(self, rate: float) -> None:
        start, memory = time.monotonic(), list[float]()
        async with asyncio.TaskGroup() as tasks:
            for i in range(int(rate * 60 * self.bench.flags.minutes)):
                await asyncio.sleep(start + i / rate - time.monotonic())
                tasks.create_task(self.ask(*self.trials[i % len(self.trials)]))
                if i / rate > 10 * len(memory) + 9:
                    memory.append(self.server.metric("process_resident_memory_bytes") / 2**20)
                    self.bench.publish(len(memory) + 1)
        print(f"{rate:.0f} a second, on {len(self.versions)} versions: {dict(self.outcomes)}")
        print("MiB before each swap:", *(f"{size:.0f}" for size in memory))
        if self.outcomes.keys() - {"right", "503"}:
            sys.exit("not every reply was right or a 503")

    async def ask(self, request: tuple[int, bytes], expected: Tensors) -> None:
        opening = asyncio.open_connection
        stream = self.idle.popleft() if self.idle else await opening("127.0.0.1", self.server.port)
        (reader, writer), (length, body) = stream, request
        head = f"POST {PATH} HTTP/1.1\r\n{JSON_LENGTH}: {length}\r\nContent-Length: {len(body)}"
        writer.write(head.encode() + b"\r\n\r\n" + body)
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = dict(line.split(": ") for line in lines)
        reply = await reader.readexactly(int(headers["Content-Length"]))
        self.idle.append(stream)
        outcome = first.split()[1]
        if outcome == "200":
            outcome = self.judge(reply, int(headers[JSON_LENGTH]), expected)
        self.outcomes[outcome] += 1

    def judge(self, reply: bytes, at: int, expected: Tensors) -> str:
        head = json.loads(reply[:at])
        self.versions.add(head["model_version"])
        for output in head["outputs"]:
            y = expected[output["name"]]
            got = np.frombuffer(reply, y.dtype, y.size, at).reshape(output["shape"])
            if got.shape != y.shape or not np.abs(got - y).max() <= 1e-4 * np.abs(y).max():
                return "wrong"
            at += y.nbytes
        return "right"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=["overhead", "fastapi", "soak"])
    parser.add_argument("case", type=Path, help="a folder with model.onnx and a.in.npz")
    parser.add_argument("--program", default="build/release/frieze")
    parser.add_argument("--serve-flags", type=str.split, default=[])
    parser.add_argument("--connections", type=int, default=16)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=4, help="of each round")
    parser.add_argument("--workers", type=int, default=os.cpu_count(), help="uvicorn's")
    parser.add_argument("--minutes", type=float, default=5, help="of the soak")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        getattr(Bench(flags, Path(scratch)), flags.measure)()


if __name__ == "__main__":
    main()
