"""Each kind of faulty graph gets a clear refusal within 4 GiB and 20 s, and its sound twin runs."""

import json
import resource
import subprocess
from dataclasses import dataclass

import numpy as np
import onnx
import pytest
from graph_defs import FLOAT, INT32, Raw, const, node, placeholder
from graphs import proto
from servers import PROGRAM


def capped(*arguments, most=4 << 30):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (most, most))

    command = [*PROGRAM, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=20, preexec_fn=cap, check=False
    )


@dataclass
class Fault:
    make: object  # The file, from either of the next two.
    sound: object
    faulty: object
    reason: str
    is_seen_by_check: bool = True


def onnx_graph(body, inputs="float[1, 2, 4, 4] x", edit=None):
    """`@` in the text, and the argument of `edit`, are what differs between the twins."""

    def make(part):
        built = proto(f"g ({inputs}) => (y) {body}".replace("@", str(part)))
        if edit:
            edit(built.graph, part)
        return built.SerializeToString()

    return make


def graph_def(make_nodes, shape=(1, 4, 4, 2), dtype="float32"):
    return lambda part: (placeholder("x", shape, dtype) + make_nodes(part)).encode()


def set_sizes(graph, sizes):
    graph.initializer[0].dims[:] = sizes


def set_raw_length(graph, length):
    graph.initializer[0].ClearField("float_data")
    graph.initializer[0].raw_data = bytes(length)


def set_external(graph, entries):
    weight = graph.initializer[0]
    weight.ClearField("float_data")
    weight.data_location = onnx.TensorProto.EXTERNAL
    for key, value in entries.items():
        weight.external_data.add(key=key, value=str(value))


def nested_ifs(depth):
    def value(name):
        return [onnx.ValueInfoProto(name=name)]

    built = proto("g (bool c, float x) => (y) { y = Identity(x) }")
    graph = built.graph
    for level in range(depth):  # In place, since protobuf's Python will not copy so deep.
        branch = graph.node[0]
        branch.op_type, branch.input[0] = "If", "c"
        for name in ("else_branch", "then_branch"):
            graph = branch.attribute.add(name=name, type=onnx.AttributeProto.GRAPH).g
            graph.node.add(op_type="Identity", input=["x"], output=[f"{name}{level}"])
            graph.output.extend(value(f"{name}{level}"))
    return built.SerializeToString()


def nested_loops(depth):
    built = proto("g (float x) => (y) <int64 n = {1}> { y = Identity(x) }")
    graph = built.graph
    for level in range(depth):
        loop = graph.node[0]
        loop.op_type, loop.input[:] = "Loop", ["n", "", loop.input[0]]
        graph = loop.attribute.add(name="body", type=onnx.AttributeProto.GRAPH).g
        graph.node.add(op_type="Identity", input=[f"v{level}"], output=[f"w{level}"])
        graph.input.extend(onnx.ValueInfoProto(name=f"{name}{level}") for name in "icv")
        graph.output.extend(onnx.ValueInfoProto(name=f"{name}{level}") for name in "cw")
    return built.SerializeToString()


def onnx_calls(levels, calls):
    """Each function calls the next, `calls` times over."""
    text = "g (float x) => (y) { y = my.f0(x) }"
    for level in range(levels):
        callee = f"my.f{level + 1}" if level + 1 < levels else "Neg"
        steps = " ".join(f"v{i + 1} = {callee}(v{i})" for i in range(calls))
        text += '<domain: "my", opset_import: ["" : 21, "my" : 1]>'
        text += f"f{level} (v0) => (v{calls}) {{ {steps} }}"
    return proto(text).SerializeToString()


def tensorflow_calls(levels, calls):
    text = placeholder("x", [1]) + node("y", "f0", "x") + "library {"
    for level in range(levels):
        callee = f"f{level + 1}" if level + 1 < levels else "Neg"
        edges = ["a", *(f"v{i}:y:0" for i in range(calls))]
        steps = "".join(node(f"v{i}", callee, edges[i]) for i in range(calls))
        text += f"""function {{
          signature {{ name: 'f{level}' input_arg {{ name: 'a' {FLOAT} }}
                       output_arg {{ name: 'y' {FLOAT} }} }}
          {steps.replace("node {", "node_def {")} ret {{ key: 'y' value: '{edges[-1]}' }} }}"""
    return (text + "}").encode()


def tensorflow_ifs(levels):
    def branching(name, edge, level):
        branches = {"then_branch": f"f{level}", "else_branch": "same"}
        functions = {key: Raw(f"func {{ name: '{f}' }}") for key, f in branches.items()}
        return node(name, "If", edge, edge, Tin=[INT32], Tout=[INT32], **functions)

    def function(name, step, result):
        return f"""function {{
          signature {{ name: '{name}' input_arg {{ name: 'a' {INT32} }}
                       output_arg {{ name: 'y' {INT32} }} }}
          {step.replace("node {", "node_def {")} ret {{ key: 'y' value: '{result}' }} }}"""

    functions = [
        function(f"f{i}", branching("v", "a", i + 1), "v:output:0") for i in range(1, levels)
    ]
    functions += [function(name, "", "a") for name in (f"f{levels}", "same")]
    nodes = placeholder("x", [], "int32") + branching("y", "x", 1)
    return f"{nodes} library {{ {''.join(functions)} }}".encode()


def pool(**changes):
    window = {"ksize": [1, 2, 2, 1], "strides": [1, 1, 1, 1], "padding": "VALID"}
    return node("y", "MaxPool", "x", **(window | changes))


def with_const(op, **attributes):
    return lambda values: const("c", values) + node("y", op, "x", "c", **attributes)


ADD_W = "<float[4] w = {1, 2, 3, 4}> { y = Add(x, w) }"
FILL = "<int64[2] s = {@}> { z = ConstantOfShape(s) y = Add(z, x) }"
DIVIDE = "<int32 d = {@}> { y = Div(x, d) }"
STORED = onnx_graph(ADD_W, edit=set_external)
SOUND = {"location": "weights"}

ONNX = {
    "cycle": Fault(onnx_graph("{ a = Neg(@) y = Neg(a) }"), "x", "y", "cycle"),
    "no producer": Fault(onnx_graph("{ y = Neg(@) }"), "x", "lost", '"lost"'),
    "one name twice": Fault(onnx_graph("{ @ = Neg(x) y = Abs(x) }"), "a", "y", 'named "y"'),
    "too few inputs": Fault(onnx_graph("{ y = Add(@) }"), "x, x", "x", "input"),
    "attribute type": Fault(onnx_graph("{ y = Softmax <axis = @> (x) }"), 1, '"a"', '"axis"'),
    "stride": Fault(
        onnx_graph("{ y = MaxPool <kernel_shape = [2, 2], strides = [@, 1]> (x) }"), 1, 0, "stride"
    ),
    "slice step": Fault(
        onnx_graph("<int64[1] a = {1}, int64[1] s = {@}> { y = Slice(x, a, a, a, s) }"),
        1,
        0,
        "step",
    ),
    "negative weight size": Fault(onnx_graph(ADD_W, edit=set_sizes), [4], [-4], "-4"),
    "overflowing weight size": Fault(
        onnx_graph(ADD_W, edit=set_sizes), [4], [2**62, 4], "any memory"
    ),
    "short weight": Fault(onnx_graph(ADD_W, edit=set_sizes), [4], [4, 4], "16"),
    "short raw weight": Fault(onnx_graph(ADD_W, edit=set_raw_length), 16, 15, "15"),
    "negative size": Fault(onnx_graph(FILL, "float x"), "2, 2", "2, -2", "-2"),
    "overflowing size": Fault(onnx_graph(FILL, "float x"), "2, 2", f"{2**62}, 4", "any memory"),
    "terabytes": Fault(onnx_graph(FILL, "float x"), "2, 2", f"{2**20}, {2**20}", "memory", False),
    "axis": Fault(onnx_graph("{ y = Concat <axis = @> (x, x) }"), -4, 4, "axis 4"),
    "permutation": Fault(
        onnx_graph("{ y = Transpose <perm = [0, 1, 2, @]> (x) }"), 3, 2, "each axis once"
    ),
    "index": Fault(
        onnx_graph("<int64 i = {@}> { y = Gather <axis = 1> (x, i) }"), -2, 2, "index 2"
    ),
    "division": Fault(onnx_graph(DIVIDE, "int32[3] x"), -1, 0, "zero"),
    "remainder": Fault(onnx_graph(DIVIDE.replace("Div", "Mod"), "int32[3] x"), -1, 0, "zero"),
    "missing data": Fault(STORED, SOUND, {"location": "gone"}, "gone"),
    "short data": Fault(STORED, SOUND, SOUND | {"offset": 4, "length": 16}, "weights"),
    "absolute data": Fault(STORED, SOUND, {"location": __file__}, "folder"),
    "data outside": Fault(STORED, {"location": "link"}, {"location": "../outside"}, "folder"),
    "rank": Fault(
        onnx_graph("{ y = Neg(x) }", "float[@] x"), ",".join("1" * 32), ",".join("1" * 33), "32"
    ),
    "inputs": Fault(
        lambda n: onnx_graph("{ y = Concat <axis = 0> (@) }", "float[1] x")(",".join("x" * n)),
        100_000,
        100_001,
        "100000",
    ),
    "branches": Fault(nested_ifs, 64, 65, "64"),
    "loops": Fault(nested_loops, 64, 65, "64"),
    "calls": Fault(lambda levels: onnx_calls(levels, 1), 64, 65, "64"),
    "nodes": Fault(lambda levels: onnx_calls(levels, 2), 8, 40, "1000000"),
}

TENSORFLOW = {
    "cycle": Fault(
        graph_def(lambda p: node("a", "Neg", p) + node("y", "Neg", "a")), "x", "y", "cycle"
    ),
    "no producer": Fault(graph_def(lambda p: node("y", "Neg", p)), "x", "lost", '"lost"'),
    "no such output": Fault(graph_def(lambda p: node("y", "Neg", p)), "x:0", "x:1", "output"),
    "one name twice": Fault(
        graph_def(lambda p: node(p, "Neg", "x") + node("y", "Abs", "x")), "a", "y", 'named "y"'
    ),
    "too few inputs": Fault(graph_def(lambda n: node("y", "AddV2", *"x" * n)), 2, 1, "input"),
    "attribute type": Fault(graph_def(lambda p: pool(padding=p)), "SAME", 1, '"padding"'),
    "stride": Fault(graph_def(lambda p: pool(strides=[1, p, 1, 1])), 1, 0, "stride"),
    "negative weight size": Fault(
        graph_def(lambda p: const("y", [1, 2], shape=p)), [2], [-2], "-2"
    ),
    "overflowing weight size": Fault(
        graph_def(lambda p: const("y", [1, 2], shape=p)), [2], [2**62, 4], "any memory"
    ),
    "short weight": Fault(graph_def(lambda p: const("y", [1, 2], shape=p)), [2], [3], "8"),
    "negative size": Fault(graph_def(with_const("Tile"), [2]), [2], [-2], "-2"),
    "overflowing size": Fault(
        graph_def(with_const("Tile")), [1] * 4, [2**31 - 1] * 4, "any memory"
    ),
    "terabytes": Fault(graph_def(with_const("Tile")), [1] * 4, [2**9] * 4, "memory", False),
    "axis": Fault(graph_def(with_const("Max")), -4, 4, "axis 4"),
    "permutation": Fault(
        graph_def(with_const("Transpose")), [0, 1, 2, 3], [0, 1, 2, 2], "each axis once"
    ),
    "index": Fault(graph_def(with_const("Gather")), 0, 1, "index 1"),
    "division": Fault(graph_def(with_const("FloorDiv"), dtype="int32"), -1, 0, "zero"),
    "rank": Fault(lambda n: graph_def(lambda _: node("y", "Neg", "x"), [1] * n)(0), 32, 33, "32"),
    "inputs": Fault(
        graph_def(lambda n: node("y", "AddN", *"x" * n, N=n)), 100_000, 100_001, "100000"
    ),
    "branches": Fault(tensorflow_ifs, 64, 65, "64"),
    "calls": Fault(lambda levels: tensorflow_calls(levels, 1), 64, 65, "64"),
    "nodes": Fault(lambda levels: tensorflow_calls(levels, 2), 8, 40, "1000000"),
}
FAULTS = {f"ONNX {k}": v for k, v in ONNX.items()} | {f"TF {k}": v for k, v in TENSORFLOW.items()}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_and_its_twin(tmp_path, name):
    fault, path = FAULTS[name], tmp_path / "folder" / "model"
    path.parent.mkdir()
    for weights in (path.with_name("weights"), tmp_path / "outside"):
        weights.write_bytes(bytes(16))
    path.with_name("link").symlink_to("../outside")

    path.write_bytes(fault.make(fault.sound))
    done = capped("run", path, "--random", "-o", "y")
    assert done.returncode == 0, done.stderr

    path.write_bytes(fault.make(fault.faulty))
    for verb in (["run", "--random"], ["check"])[: 1 + fault.is_seen_by_check]:
        done = capped(*verb, path, "-o", "y")
        said = done.stderr.replace(str(tmp_path), "")
        assert done.returncode in (1, 2, 3) and fault.reason in said, (verb, done.returncode, said)


def fed(op, dtype="int32"):
    return (
        placeholder("x", [2], dtype) + placeholder("z", [], dtype) + node("y", op, "x", "z")
    ).encode()


def fed_onnx(op):
    return onnx_graph("{ y = @(x, z) }", "int32[2] x, int32 z")(op)


@pytest.mark.parametrize(
    ("model", "sound", "values", "faulty", "reason"),
    [
        (fed_onnx("Div"), -1, [-(2**31), -6], 0, "zero"),
        (fed_onnx("Mod"), -1, [0, 0], 0, "zero"),
        (fed_onnx("Gather"), 1, [6], 2, "index 2"),
        (fed("FloorDiv"), -1, [-(2**31), -6], 0, "zero"),
        (fed("TruncateDiv"), -1, [-(2**31), -6], 0, "zero"),
        (fed("FloorMod"), -1, [0, 0], 0, "zero"),
        (fed("Gather"), 1, [6], 2, "index 2"),
    ],
    ids=lambda part: "" if isinstance(part, bytes) else None,
)
def test_a_fault_that_only_a_run_shows(tmp_path, model, sound, values, faulty, reason):
    (tmp_path / "model").write_bytes(model)
    command = ["run", tmp_path / "model", "--json", "-i", f"x=[{-(2**31)}, 6]", "-i"]
    assert json.loads(capped(*command, f"z={sound}").stdout)["outputs"][0]["values"] == values
    done = capped(*command, f"z={faulty}")
    assert done.returncode == 1 and reason in done.stderr, done.stderr


@pytest.mark.parametrize("edges", [["y"], ["x", "^y"]])
def test_a_cycle_that_leaves_no_result(tmp_path, edges):
    nodes = placeholder("x", [1]) + node("a", "Neg", *edges) + node("y", "Neg", "a")
    (tmp_path / "model").write_text(nodes)
    assert "cycle" in capped("check", tmp_path / "model").stderr


@pytest.mark.parametrize(
    "command", ["run --random --save", "check --html", "check --annotate", "bench --random --trace"]
)
def test_weights_are_not_overwritten(tmp_path, command):
    (tmp_path / "model").write_bytes(STORED(SOUND))
    (tmp_path / "weights").write_bytes(bytes(16))
    verb, *flags = command.split()
    done = capped(verb, tmp_path / "model", *flags, tmp_path / "weights")
    assert done.returncode == 2 and "would overwrite the model" in done.stderr, done.stderr
    assert (tmp_path / "weights").read_bytes() == bytes(16)


def test_json_of_more_values_than_memory_holds(tmp_path):
    (tmp_path / "model").write_bytes(onnx_graph("{ y = Neg(x) }", "float[N] x")(""))
    flags = ["--random", "--shape", 60_000_000, "--json", "--threads", 1]
    done = capped("run", tmp_path / "model", *flags, most=1 << 30)
    assert done.returncode == 3 and "memory" in done.stderr, done.stderr


def test_a_file_of_bytes(tmp_path):
    (tmp_path / "model").write_bytes(onnx_graph("{ y = Identity(x) }", "string x")(""))
    (tmp_path / "large").write_bytes(bytes(2 << 20))
    for path, status, reason in [("large", 3, "memory limit"), ("/dev/zero", 2, "regular file")]:
        done = capped(
            "run", tmp_path / "model", "-i", f"@{tmp_path / path}", "--memory-limit", "1M"
        )
        assert done.returncode == status and reason in done.stderr, done.stderr


def test_inputs_that_unpack_past_the_limit(tmp_path):
    (tmp_path / "model").write_bytes(onnx_graph("{ y = Shape(x) }", "float[1, 3, H, W] x")(""))
    np.savez_compressed(tmp_path / "x.npz", x=np.zeros((1, 3, 1000, 1000), np.float32))
    (tmp_path / "zeros").write_bytes(onnx_graph("{ y = Identity(x) }", "float[1, 3, H, W] x")(""))
    picture = tmp_path / "x.png"
    assert (
        capped("run", tmp_path / "zeros", "-i", tmp_path / "x.npz", "--save", picture).returncode
        == 0
    )
    for flags in (
        ["--inputs", tmp_path / "x.npz"],
        ["-i", tmp_path / "x.npz"],
        ["-i", picture],
        ["--random", "--shape", "1,3,1000,1000"],
    ):
        assert capped("run", tmp_path / "model", *flags, "--memory-limit", "99M").returncode == 0
        done = capped("run", tmp_path / "model", *flags, "--memory-limit", "1M")
        assert done.returncode == 3 and "memory limit is 1 MiB" in done.stderr, done.stderr
    done = capped("run", tmp_path / "model", "--expect", tmp_path / "x.npz", "--memory-limit", "1M")
    assert done.returncode == 3 and "memory limit is 1 MiB" in done.stderr, done.stderr
