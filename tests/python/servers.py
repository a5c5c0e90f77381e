"""Starts the real server on loopback, for the tests."""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from urllib.parse import urlsplit

from graphs import proto

PROGRAM = [os.environ["FRIEZE"]] if "FRIEZE" in os.environ else [sys.executable, "-m", "frieze"]
PATIENCE = 300  # Seconds. Only a test that fails waits so long.


def frieze_command(*arguments, **options):
    command = [*PROGRAM, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=PATIENCE, check=False, **options
    )


def publish(folder, graph):
    """Writes a version of a model."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.onnx").write_bytes(proto(graph).SerializeToString())


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Server:
    def __init__(self, path, *flags, env=None):
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [*PROGRAM, "serve", str(path), "--port", "0", *map(str, flags)],
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
            env={**os.environ, **(env or {})},
        )
        line = self.process.stdout.readline()
        assert line.startswith("listening on http://127.0.0.1:"), self.errors()
        self.address = urlsplit(line.split()[-1]).netloc

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.process.send_signal(signal.SIGTERM)
        try:
            assert self.process.wait(PATIENCE) == 0, self.errors()
        finally:
            self.process.kill()
            self.process.stdout.close()
            self._errors.close()

    def errors(self):
        return os.pread(self._errors.fileno(), 1 << 24, 0).decode()

    def connect(self):
        host, port = self.address.split(":")
        return socket.create_connection((host, int(port)), timeout=PATIENCE)

    def ask(self, path, body=None, headers=None, method=None):
        """The status, and the JSON or else the text. With a body, it is a POST."""
        data = json.dumps(body) if isinstance(body, dict | list) else body
        connection = http.client.HTTPConnection(self.address, timeout=PATIENCE)
        connection.request(method or ("GET" if body is None else "POST"), path, data, headers or {})
        try:
            return read(connection.getresponse())
        finally:
            connection.close()

    def send(self, data):
        """The reply to raw bytes."""
        with self.connect() as connection:
            connection.sendall(data)
            return reply_on(connection)

    def predict(self, model, inputs):
        return self.ask(f"/v1/models/{model}:predict", {"inputs": inputs})

    def metric(self, series):
        lines = self.ask("/metrics")[1].splitlines()
        return next(float(line.split()[-1]) for line in lines if line.startswith(f"{series} "))


def read(response):
    text = response.read().decode()
    is_json = response.getheader("Content-Type") == "application/json"
    return response.status, json.loads(text) if is_json and text else text


def reply_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return read(response)
