"""Exports the race's models as their users would, and records each as a case. Skips what is there.

Run `a` is the one that is timed, and `b` has odd sizes or a batch. The right outputs are those of
the format's own engine.
"""

import argparse
import json
import multiprocessing
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from engines import PEERS, Tensors, native_peer
from recorded import Array, Case

Runs = dict[str, Tensors]
Recipe = Callable[[Path], Runs]  # Writes the model into a folder, and returns the inputs.
rng = np.random.default_rng(0)


def noise(*shape: int) -> Array:
    return rng.standard_normal(shape, dtype=np.float32)


def noise_runs(name: str, *shapes: tuple[int, ...]) -> Runs:
    return {run: {name: noise(*shape)} for run, shape in zip("ab", shapes, strict=False)}


def sentence_runs() -> Runs:
    def sentences(count: int, length: int) -> Tensors:
        lengths = np.linspace(length, length // 2, count)[:, None]
        mask = (np.arange(length) < lengths).astype(np.int64)
        ids = rng.integers(1000, 20000, (count, length)) * mask
        return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}

    return {"a": sentences(1, 128), "b": sentences(8, 33)}


def export_picture_net(net: Any, folder: Path, *, trained: bool) -> None:
    import torch

    sample = torch.from_numpy(noise(2, 3, 224, 224))
    if not trained:  # Fits the batch norms, so that random weights keep the signal in range.
        for layer in net.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = 1.0
        with torch.no_grad():
            net.train()(sample)
    torch.onnx.export(
        net.eval(),
        (sample,),
        folder / "model.onnx",
        dynamo=False,
        opset_version=17,
        input_names=["image"],
        output_names=["scores"],
        dynamic_axes={"image": {0: "N", 2: "H", 3: "W"}},
    )


def resnet50(folder: Path) -> Runs:
    import timm

    export_picture_net(timm.create_model("resnet50.a1_in1k", pretrained=True), folder, trained=True)
    return noise_runs("image", (1, 3, 224, 224), (4, 3, 161, 193))


def mobilenet_v2(folder: Path) -> Runs:
    import torch
    import torchvision

    torch.manual_seed(0)
    export_picture_net(torchvision.models.mobilenet_v2(), folder, trained=False)
    return noise_runs("image", (1, 3, 224, 224), (4, 3, 161, 193))


def unet(folder: Path) -> Runs:
    import torch
    from torch import nn

    def block(inputs: int, width: int) -> Any:
        steps = [
            (nn.Conv2d(n, width, 3, padding=1), nn.BatchNorm2d(width), nn.ReLU())
            for n in (inputs, width)
        ]
        return nn.Sequential(*steps[0], *steps[1])

    class Level(nn.Module):  # type: ignore[misc]
        def __init__(self, inputs: int, width: int) -> None:
            super().__init__()
            self.down = block(inputs, width)
            self.below = Level(width, 2 * width) if width < 256 else block(width, 2 * width)
            self.grow = nn.ConvTranspose2d(2 * width, width, 2, stride=2)
            self.up = block(2 * width, width)

        def forward(self, x: Any) -> Any:
            skip = self.down(x)
            return self.up(torch.cat([skip, self.grow(self.below(torch.max_pool2d(skip, 2)))], 1))

    torch.manual_seed(0)
    export_picture_net(nn.Sequential(Level(3, 32), nn.Conv2d(32, 2, 1)), folder, trained=False)
    return noise_runs("image", (1, 3, 256, 256), (2, 3, 80, 112))


def export_with_dynamo(name: str, folder: Path, runs: Runs, axes: dict[int, str]) -> Runs:
    import torch
    import transformers

    sample = {key: torch.from_numpy(value) for key, value in runs["b"].items()}
    torch.onnx.export(
        transformers.AutoModel.from_pretrained(name).eval(),
        (),
        folder / "model.onnx",
        kwargs=sample,
        dynamic_shapes=dict.fromkeys(sample, axes),
        output_names=["last_hidden_state", "pooled"],
    )
    return runs


def bert_base(folder: Path) -> Runs:
    axes = {0: "batch", 1: "sequence"}
    return export_with_dynamo("google-bert/bert-base-uncased", folder, sentence_runs(), axes)


def dinov2_small(folder: Path) -> Runs:
    runs = noise_runs("pixel_values", (1, 3, 224, 224), (2, 3, 98, 126))
    return export_with_dynamo("facebook/dinov2-small", folder, runs, {0: "N", 2: "H", 3: "W"})


def download(repository: str, file: str, folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    shutil.copyfile(hf_hub_download(repository, file), folder / "model.onnx")


def minilm(folder: Path, file: str = "onnx/model.onnx") -> Runs:
    download("Xenova/all-MiniLM-L6-v2", file, folder)
    return sentence_runs()


def minilm_fused(folder: Path) -> Runs:
    from onnxruntime.transformers.optimizer import optimize_model

    runs = minilm(folder)
    path = str(folder / "model.onnx")
    fused = optimize_model(path, "bert", num_heads=12, hidden_size=384, opt_level=0)
    fused.save_model_to_file(path)
    return runs


def piper(folder: Path) -> Runs:
    download("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx", folder)

    def phonemes(count: int) -> Tensors:
        noiseless = np.array([0, 1, 0], np.float32)
        ids = rng.integers(3, 60, (1, count))
        return {"input": ids, "input_lengths": np.array([count]), "scales": noiseless}

    return {"a": phonemes(40), "b": phonemes(13)}


def export_with_optimum(name: str, task: str, file: str, folder: Path) -> None:
    from optimum.exporters.onnx import main_export

    with tempfile.TemporaryDirectory() as scratch:
        main_export(name, scratch, task=task, do_validation=False, no_post_process=True)
        shutil.move(Path(scratch, file), folder / "model.onnx")


def whisper_encoder(folder: Path) -> Runs:
    task = "automatic-speech-recognition"
    export_with_optimum("openai/whisper-tiny", task, "encoder_model.onnx", folder)
    return noise_runs("input_features", (1, 80, 3000))


def decoder(name: str, folder: Path) -> Runs:
    """Run `a` is one new token after 127, and `b` a prompt of 32 with an empty cache."""
    import onnx

    export_with_optimum(name, "text-generation-with-past", "model.onnx", folder)
    cache = {
        port.name: [size.dim_value for size in port.type.tensor_type.shape.dim]
        for port in onnx.load(folder / "model.onnx").graph.input
        if port.name.startswith("past")
    }

    def step(past: int, new: int) -> Tensors:
        feed: Tensors = {
            key: 0.3 * noise(1, heads, past, width) for key, (_, heads, _, width) in cache.items()
        }
        feed["input_ids"] = rng.integers(100, 20000, (1, new))
        feed["attention_mask"] = np.ones((1, past + new), np.int64)
        feed["position_ids"] = np.arange(past, past + new)[None]
        return feed

    return {"a": step(127, 1), "b": step(0, 32)}


def smollm2_int4(folder: Path) -> Runs:
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    runs = decoder("HuggingFaceTB/SmolLM2-135M-Instruct", folder)
    path = str(folder / "model.onnx")
    quantizer = MatMulNBitsQuantizer(path, block_size=32, accuracy_level=4)
    quantizer.process()
    quantizer.model.save_model_to_file(path)
    return with_true_cache(folder / "model.onnx", runs)


def with_true_cache(model: Path, runs: Runs) -> Runs:
    """After a cache of noise, the last bit of an input can change a quantised answer by half."""
    past = runs["a"]["attention_mask"].shape[1] - 1
    prompt = runs["b"] | {
        "input_ids": rng.integers(100, 20000, (1, past)),
        "attention_mask": np.ones((1, past), np.int64),
        "position_ids": np.arange(past)[None],
    }
    cache = PEERS[native_peer(model)](model, prompt, output_names(model)[1:], 1)(prompt)
    runs["a"] |= {name.replace("present", "past_key_values"): x for name, x in cache.items()}
    return runs


def resnet50_int8(folder: Path) -> Runs:
    """The weights have 7 bits, or ONNX Runtime's own sums would saturate on AVX2."""
    from onnxruntime import quantization

    runs = resnet50(folder)
    samples = iter(runs.values())
    quantization.quantize_static(
        folder / "model.onnx",
        folder / "model.onnx",
        SimpleNamespace(get_next=lambda: next(samples, None)),
        per_channel=True,
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
    )
    return runs


def keras_net(name: str, side: int, folder: Path, *, frozen: bool = True) -> Runs:
    import keras
    import tensorflow as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    keras.utils.set_random_seed(0)
    body = getattr(keras.applications, name)(weights=None, include_top=False, pooling="avg")
    net = keras.Model(body.input, keras.layers.Dense(1000)(body.output))
    for layer in net.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    net(50 * noise(2, side, side, 3), training=True)  # Fits the batch norms.
    spec = tf.TensorSpec([None, None, None, 3], name="image")
    if frozen:
        function = tf.function(lambda image: net(image, training=False)).get_concrete_function(spec)
        graph = convert_variables_to_constants_v2(function).graph.as_graph_def()
        (folder / "model.pb").write_bytes(graph.SerializeToString())
    else:
        net.export(folder / "model", input_signature=[spec], verbose=False)
    return {
        "a": {"image": 50 * noise(1, side, side, 3)},
        "b": {"image": 50 * noise(2, 161, 193, 3)},
    }


def reduction(op: str, shape: tuple[int, ...], axis: int, folder: Path) -> Runs:
    import onnx

    dtype, node = "float", f"Reduce{op}<keepdims=0>(x, axes)"
    if op == "ArgMax":
        dtype, node = "int64", f"ArgMax<keepdims=0, axis={axis}>(x)"
    kept = [size for index, size in enumerate(shape) if index != axis]
    model = f"""<ir_version: 8, opset_import: ["": 18]>
        g (float{list(shape)} x) => ({dtype}{kept} y)
        <int64[1] axes = {{{axis}}}> {{ y = {node} }}"""
    onnx.save(onnx.parser.parse_model(model), folder / "model.onnx")
    return noise_runs("x", shape)


REDUCED = [((1024, 1024), 0), ((1024, 1024), 1), ((1000000, 3), 1), ((64, 256, 1024), 1)]

# Each with its tolerance, which is wider where random weights amplify rounding. That of a quantised
# model is a relative L2 error, since one rounding that falls the other way changes all after it.
ZOO: dict[str, tuple[Recipe, float]] = {
    "vision/resnet50": (resnet50, 1e-4),
    "vision/mobilenet_v2": (mobilenet_v2, 1e-3),
    "vision/unet": (unet, 1e-3),
    "frozen/resnet50": (partial(keras_net, "ResNet50", 224), 1e-3),
    "frozen/inception_v3": (partial(keras_net, "InceptionV3", 299), 1e-2),
    "frozen/efficientnet_b0": (partial(keras_net, "EfficientNetB0", 224), 1e-3),
    "saved/mobilenet_v2": (partial(keras_net, "MobileNetV2", 224, frozen=False), 1e-3),
    "transformers/minilm": (minilm, 1e-4),
    "transformers/bert_base": (bert_base, 1e-4),
    "transformers/dinov2_small": (dinov2_small, 1e-4),
    "transformers/whisper_encoder": (whisper_encoder, 1e-3),
    "transformers/distilgpt2": (partial(decoder, "distilbert/distilgpt2"), 1e-4),
    "transformers/smollm2": (partial(decoder, "HuggingFaceTB/SmolLM2-135M-Instruct"), 5e-4),
    "quantised/minilm_int8": (partial(minilm, file="onnx/model_quantized.onnx"), 0.25),
    "quantised/resnet50_int8": (resnet50_int8, 0.04),
    "quantised/smollm2_int4": (smollm2_int4, 0.15),
    "special/minilm_fused": (minilm_fused, 1e-4),
    "special/piper": (piper, 1e-2),
}
for op, (shape, axis) in product(("Max", "Sum", "ArgMax"), REDUCED):
    label = f"reductions/{op.lower()}_{'x'.join(map(str, shape))}_axis{axis}"
    ZOO[label] = (partial(reduction, op, shape, axis), 1e-4)


def output_names(model: Path) -> list[str]:
    if model.suffix != ".onnx":
        return ["output_0" if model.is_dir() else "Identity"]
    import onnx

    return [port.name for port in onnx.load(model, load_external_data=False).graph.output]


def record(case: Case) -> None:
    recipe, tolerance = ZOO[case.name]
    runs = recipe(case.folder)
    evaluate = PEERS[native_peer(case.model)](case.model, runs["a"], output_names(case.model), 1)
    for run, feed in runs.items():
        np.savez(case.inputs_file(run), allow_pickle=False, **feed)
        np.savez(case.folder / f"{run}.out.npz", allow_pickle=False, **evaluate(feed))
    # Last, since it marks the case as whole.
    measure = "relative_l2" if case.name.startswith("quantised/") else "tolerance"
    (case.folder / "case.json").write_text(json.dumps({measure: tolerance}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("only", nargs="*", default=[""], help="as vision or transformers/minilm")
    args = parser.parse_args()
    for name in ZOO:
        case = Case(name, args.folder / name)
        if not name.startswith(tuple(args.only)) or (case.folder / "case.json").exists():
            continue
        print(f"Exporting {case.folder}", flush=True)
        shutil.rmtree(case.folder, ignore_errors=True)
        case.folder.mkdir(parents=True)
        # PyTorch and TensorFlow do not share a process well.
        process = multiprocessing.get_context("spawn").Process(target=record, args=(case,))
        process.start()
        process.join()
        if process.exitcode != 0:
            raise SystemExit(f"could not export {name}")


if __name__ == "__main__":
    main()
