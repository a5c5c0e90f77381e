"""Times Frieze beside its peers, taking turns. docs/performance.md has the method."""

import argparse
import importlib
import json
import multiprocessing
import os
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from dataclasses import asdict
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median

from engines import PEERS, native_peer
from recorded import Case, find_cases, read_tensors
from report import Figures, Heat

TURN_SECONDS = 0.25
FEWEST_RUNS = 3


def memory_mb(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def serve(peer: str, case: Case, run: str, threads: int, pipe: Connection) -> None:
    """Sends what is wrong with the peer's answer, or None; and then its figures, when asked."""
    importlib.import_module(peer)
    feed, outputs = read_tensors(case.inputs_file(run)), list(case.expected(run))
    before, start = memory_mb("VmRSS"), time.perf_counter()
    try:
        evaluate = PEERS[peer](case.model, feed, outputs, threads)
        answer = evaluate(feed)
    except Exception as error:
        pipe.send(f"refused: {error}")
        return
    start_ms = 1e3 * (time.perf_counter() - start)
    evaluate(feed)
    memory = memory_mb("VmHWM") - before
    pipe.send(case.difference(run, answer))
    while pipe.recv():
        evaluate(feed)
        times: list[float] = []
        end = time.perf_counter() + TURN_SECONDS
        while (start := time.perf_counter()) < end or len(times) < FEWEST_RUNS:
            evaluate(feed)
            times.append(time.perf_counter() - start)
        pipe.send({"speed": 1e3 * median(times), "start": start_ms, "memory": memory})


class Peer:
    """A process, stopped between its turns so that its spinning threads slow no one else."""

    def __init__(self, name: str, case: Case, run: str, threads: int) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(name, case, run, threads, theirs))
        self.process.start()
        theirs.close()

    def check(self) -> str | None:
        try:
            problem: str | None = self.pipe.recv()
        except EOFError:
            problem = "crashed"
        self._signal(signal.SIGSTOP)
        return problem

    def turn(self) -> Figures:
        self._signal(signal.SIGCONT)
        self.pipe.send(True)
        figures: Figures = self.pipe.recv()
        self._signal(signal.SIGSTOP)
        return figures

    def close(self) -> None:
        self.process.kill()
        self.process.join()

    def _signal(self, number: int) -> None:
        if self.process.is_alive() and self.process.pid:
            os.kill(self.process.pid, number)


class Frieze:
    """The program, started anew for each turn."""

    def __init__(self, program: Path, case: Case, run: str, threads: int) -> None:
        self.program, self.case, self.run = program, case, run
        self.flags = [str(case.model), f"--inputs={case.inputs_file(run)}", f"--threads={threads}"]
        self.flags += [f"--output={name}" for name in case.expected(run)]
        self.runs = FEWEST_RUNS

    def check(self) -> str | None:
        with tempfile.TemporaryDirectory() as scratch:
            answer = Path(scratch, "answer.npz")
            command = [str(self.program), "run", *self.flags, f"--save={answer}"]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                return f"exit status {done.returncode}: {done.stderr}"
            return self.case.difference(self.run, read_tensors(answer))

    def turn(self) -> Figures:
        command = [str(self.program), "bench", *self.flags, f"--runs={self.runs}", "--json"]
        found = json.loads(subprocess.check_output(command))
        self.runs = max(FEWEST_RUNS, int(1e3 * TURN_SECONDS / found["median_ms"]))
        start_ms = found["load_ms"] + found["first_run_ms"]
        return {"speed": found["median_ms"], "start": start_ms, "memory": found["peak_rss_mb"]}


def race(program: Path, case: Case, run: str, threads: int, rounds: int) -> Heat:
    frieze = Frieze(program, case, run, threads)
    if problem := frieze.check():
        raise SystemExit(f"Frieze fails {case.folder}: {problem}")
    turns, left_out = {"frieze": frieze.turn}, {}
    with ExitStack() as processes:
        for name in (native_peer(case.model), "openvino"):
            peer = processes.enter_context(closing(Peer(name, case, run, threads)))
            if problem := peer.check():
                left_out[name] = problem
            else:
                turns[name] = peer.turn
        figures = [{name: turn() for name, turn in turns.items()} for _ in range(rounds)]
    return Heat(f"{case.folder.parent.name}/{case.folder.name}", threads, figures, left_out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="of recorded cases")
    parser.add_argument("--program", type=Path, default=Path("build/release/frieze"))
    parser.add_argument("--results", type=Path, required=True, help="the JSON file to write")
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--run", default="a", help="which recorded run to time")
    args = parser.parse_args()
    if min(args.rounds, *args.threads) < 1:
        parser.error("--rounds and --threads must be at least 1")

    cases: list[Case] = []
    for folder in args.folders:
        found = [case for case in find_cases(folder.resolve()) if args.run in case.runs]
        if not found:
            parser.error(f"no case under {folder} has a run named {args.run}")
        cases += found
    heats = []
    for case in cases:
        for threads in args.threads:
            heats.append(race(args.program, case, args.run, threads, args.rounds))
            print(heats[-1], flush=True)
            args.results.write_text(json.dumps([asdict(heat) for heat in heats]))


if __name__ == "__main__":
    main()
