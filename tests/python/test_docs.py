"""Holds the manual to the product: its examples run, and what it names exists.

A line after `$ ` is a command. What follows it is compared with what it prints, and `...` there
stands for anything. The `python` and `pycon` blocks of a page run in order, in one process.
"""

import ast
import doctest
import functools
import importlib.util
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from graphs import EXAMPLES, proto
from servers import PATIENCE, PROGRAM, frieze_command

ROOT = EXAMPLES.parent
PAGES = {
    str(path.relative_to(ROOT)): path.read_text()
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
FLAG = re.compile(r"(?<![^\s\[,])--?[a-z][a-z-]*(?![\w-])")
# A page that has one of these starts a cluster, or all of ONNX's tests. Other tests do those.
TOO_HEAVY = ("import ray", "from ray ", "import onnx.backend.test")
PRELUDE = """
import doctest

def converse(text, page):
    test = doctest.DocTestParser().get_doctest(text, globals(), page, None, None)
    assert not doctest.DocTestRunner().run(test, clear_globs=False).failed
    globals().update(test.globs)
"""


def blocks(page, *languages):
    found = FENCED.findall(PAGES[page])
    return [(kind, text) for kind, text in found if not languages or kind in languages]


def spans(page):
    """What is between single backticks."""
    return re.findall(r"`([^`]+)`", FENCED.sub("", PAGES[page]))


def code(page):
    """Each span, and each line of a block."""
    texts = (text.replace("\\\n", "") for _, text in blocks(page))
    return [*spans(page), *(line for text in texts for line in text.splitlines())]


def commands(page):
    """Each command, and what the page says that it prints."""
    return [
        step.partition("\n")[::2]
        for _, text in blocks(page, "", "console")
        for step in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]
    ]


def named(graph, constants):
    """Each node gets its output's name, and the output the one that PyTorch would give it."""
    model = proto(graph)
    for node in model.graph.node:
        if node.output[0].startswith("/"):
            node.name = node.output[0]
        for names in (node.input, node.output):
            names[:] = [f"{name}_output_0" if name.startswith("/") else name for name in names]
    for name, value in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(value, name))
    return model


def small_unet():
    """The levels and the names of the U-Net in bench/zoo.py, with three channels throughout."""

    def level(at, x, depth):
        if depth == 4:
            return "", x
        skip, pooled = f'"{at}/down/down.5/Relu"', f'"{at}/MaxPool"'
        inner, below = level(f"{at}/below", pooled, depth + 1)
        grown, joined, up = f'"{at}/grow/ConvTranspose"', f'"{at}/Concat"', f'"{at}/up/up.0/Conv"'
        nodes = f"""
            {skip} = Relu({x})
            {pooled} = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> ({skip})
            {inner}
            {grown} = ConvTranspose <strides = [2, 2]> ({below}, grow)
            {joined} = Concat <axis = 1> ({skip}, {grown})
            {up} = Conv <pads = [1, 1, 1, 1]> ({joined}, up)"""
        return nodes, up

    nodes, top = level("/0", "image", 0)
    shapes = {"grow": (3, 3, 2, 2), "up": (3, 6, 3, 3), "head": (2, 3, 1, 1)}
    return named(
        f"""g (float[N, 3, H, W] image) => (float[N, 2, H, W] scores) {{
            {nodes}
            scores = Conv({top}, head)
        }}""",
        {name: np.ones(shape, np.float32) for name, shape in shapes.items()},
    )


def small_minilm():
    """The inputs, the embeddings and the output of the model that the README downloads."""
    sizes = "batch_size, sequence_length"
    shapes = {"words": (30522, 1), "types": (2, 384), "positions": (512, 384)}
    return named(
        f"""g (int64[{sizes}] input_ids, int64[{sizes}] attention_mask,
               int64[{sizes}] token_type_ids) => (float[{sizes}, 384] last_hidden_state)
            <int64[1] zero = {{0}}, int64[1] last = {{2}}> {{
            "/embeddings/word_embeddings/Gather" = Gather(words, input_ids)
            "/embeddings/token_type_embeddings/Gather" = Gather(types, token_type_ids)
            sum = Add("/embeddings/word_embeddings/Gather",
                      "/embeddings/token_type_embeddings/Gather")
            length = Shape <start = 1> (input_ids)
            places = Slice(positions, zero, length)
            "/embeddings/Add_1" = Add(sum, places)
            mask = Cast <to = 1> (attention_mask)
            column = Unsqueeze(mask, last)
            last_hidden_state = Mul("/embeddings/Add_1", column)
        }}""",
        {name: np.ones(shape, np.float32) for name, shape in shapes.items()},
    )


@pytest.fixture
def checkout(tmp_path):
    """What a reader has at hand, with small models in place of the large ones."""
    (tmp_path / "examples").symlink_to(EXAMPLES)
    onnx.save(small_unet(), tmp_path / "unet.onnx")
    onnx.save(small_minilm(), tmp_path / "model.onnx")
    program = tmp_path / "build" / "release" / "frieze"
    program.parent.mkdir(parents=True)
    words = [str(Path(PROGRAM[0]).absolute()), *PROGRAM[1:]]
    program.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
    program.chmod(0o755)
    return tmp_path


def run_in(checkout, *command):
    path = f"{checkout / 'build' / 'release'}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        command,
        cwd=checkout,
        env={**os.environ, "PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE,
        check=False,
    )


# test_serve_running.py follows serving.md, which needs a server.
@pytest.mark.parametrize("page", [p for p in PAGES if commands(p) and p != "docs/serving.md"])
def test_commands_print_what_is_shown(page, checkout):
    for command, shown in commands(page):
        if command.startswith("curl "):
            continue
        assert re.match(r"(\w+=\w+ )?(build/release/)?frieze ", command), "only Frieze is run"
        done = run_in(checkout, "sh", "-c", command)
        assert done.returncode == (1 if "error: " in shown else 0), f"{command}\n{done.stdout}"
        if "examples/" not in command:  # A small model has fewer tensors.
            shown = re.sub(r"\d+ of \d+ tensors", "... tensors", shown)
        if shown := shown.strip():
            same = doctest.OutputChecker().check_output(
                shown, done.stdout.strip(), doctest.ELLIPSIS
            )
            assert same, f"{command}\n{done.stdout}"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python", "pycon")])
def test_python_runs(page, checkout):
    script = [PRELUDE]
    for kind, text in blocks(page, "python", "pycon"):
        if kind == "pycon":
            script.append(f"converse({text!r}, {page!r})")
            continue
        ast.parse(text)
        if not any(words in text for words in TOO_HEAVY):
            script.append(text)
    for package in re.findall(r"^(?:import|from) (\w+)", "\n".join(script), re.MULTILINE):
        if not importlib.util.find_spec(package):
            pytest.skip(f"{package} is not installed")
    done = run_in(checkout, sys.executable, "-c", "\n".join(script))
    assert done.returncode == 0, done.stdout


@functools.cache
def flags_by_verb():
    """The program's own flags are under the empty verb."""
    verbs = re.search(r"Subcommands:\n(.*?)\n\n", frieze_command("--help").stdout, re.DOTALL)[1]
    found = {}
    for verb in ["", *re.findall(r"^  (\w+)", verbs, re.MULTILINE)]:
        text = frieze_command(*verb.split(), "--help").stdout
        found[verb] = set(FLAG.findall(" ".join(re.findall(r"^  (-\S+)", text, re.MULTILINE))))
    return found


@pytest.mark.parametrize("page", PAGES)
def test_verbs_and_flags_exist(page):
    offered = flags_by_verb()
    anywhere = set().union(*offered.values())
    if page == "docs/performance.md":
        for script in [ROOT / "bench" / "run", *ROOT.glob("bench/*.py")]:
            anywhere |= set(re.findall(r"--[a-z-]+", script.read_text()))
    for text in code(page):
        if call := re.match(r"(?:\$ )?(?:\w+=\w+ )?(?:build/\w+/)?frieze ([a-z]*)([^|#]*)", text):
            verb, rest = call.groups()
            assert verb in offered, text
            assert set(FLAG.findall(rest)) <= offered[verb], text
    for text in spans(page):
        if FLAG.match(text):
            assert set(FLAG.findall(text)) <= anywhere, text


def test_every_flag_is_in_the_manual():
    for verb, flags in flags_by_verb().items():
        pages = ["docs/command-line.md", *(["docs/serving.md"] if verb == "serve" else [])]
        mentioned = {flag for page in pages for text in code(page) for flag in FLAG.findall(text)}
        assert flags - {"-h", "--version"} <= mentioned, verb


@pytest.mark.parametrize("page", PAGES)
def test_names_in_the_apis_exist(page):
    headers = "".join(header.read_text() for header in (ROOT / "include" / "frieze").iterdir())
    declared = set(re.findall(r"\w+", headers))
    # Importing frieze.ray takes seconds. test_surface.py holds this record to the package.
    python = Path(__file__).with_name("surface.txt").read_text()
    text = "\n".join(code(page))
    for name in re.findall(r"\b(?:frieze|Model|\w+Options|Tensor|Value)(?:::\w+)+", text):
        assert set(name.split("::")) <= declared, name
    for name in re.findall(r"\b(frieze_\w+)\(", text):
        assert name in declared
    for name in re.findall(r"(?<![\w/])frieze\.(?!backend|onnxruntime)\w+(?:\.\w+)?", text):
        assert re.search(rf"^python {re.escape(name)}\b", python, re.MULTILINE), name


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", PAGES[page]), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    prose = re.sub(r"`[^`]+`", "", FENCED.sub("", PAGES[page]))
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        file, _, anchor = link.partition("#")
        target = ((ROOT / page).parent / file).resolve() if file else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors(str(target.relative_to(ROOT))), link


@pytest.mark.parametrize("page", PAGES)
def test_paths_and_make_targets_exist(page):
    rooms = [path.parent.name for path in ROOT.glob("*/CMakeLists.txt")]
    folders = "|".join([*rooms, "docs", "examples", "include", "tools"])
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    for text in code(page):
        for path in re.findall(rf"(?<![\w/.-])(?:{folders})/[\w/.-]*[\w/]", text):
            assert (ROOT / path).exists(), text
        if target := re.match(r"make ([\w-]+)", text):
            assert target[1] in targets, text


def test_the_readme_links_to_every_page():
    for page in PAGES:
        assert not page.startswith("docs/") or f"({page})" in PAGES["README.md"]
