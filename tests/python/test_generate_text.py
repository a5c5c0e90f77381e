"""The example that generates text, on a model of one attention layer."""

import runpy
from itertools import islice

import frieze
import numpy as np
import onnx
import onnx.parser
from graphs import EXAMPLES

DECODER = """<ir_version: 11, opset_import: ["" : 23]>
g (int64[B, S] input_ids, int64[B, S] position_ids,
   float[B, 1, P, 8] "past_key_values.0.key", float[B, 1, P, 8] "past_key_values.0.value")
=> (float[B, S, 50] logits, float[B, 1, T, 8] "present.0.key", float[B, 1, T, 8] "present.0.value")
{
  token = Gather(tokens, input_ids)
  position = Gather(positions, position_ids)
  x = Add(token, position)
  mixed, "present.0.key", "present.0.value" =
    Attention <is_causal = 1, q_num_heads = 1, kv_num_heads = 1, scale = 0.125> (
      x, x, x, "", "past_key_values.0.key", "past_key_values.0.value")
  logits = MatMul(mixed, head)
}"""


def test_the_cache_gives_what_the_whole_text_would():
    rng = np.random.default_rng(0)
    shapes = {"tokens": (50, 8), "positions": (32, 8), "head": (8, 50)}
    weights = {name: rng.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    model = onnx.parser.parse_model(DECODER)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(w, n) for n, w in weights.items())

    text = [3, 1, 4]
    for _ in range(20):
        x = weights["tokens"][text] + weights["positions"][: len(text)]
        text.append(int((np.exp(x @ x[-1] / 8) @ x @ weights["head"]).argmax()))
    assert len(set(text)) > 10

    generate = runpy.run_path(EXAMPLES / "python" / "generate_text.py")["generate"]
    session = frieze.Session(frieze.load(model.SerializeToString()))
    assert list(islice(generate(session, text[:3]), 20)) == text[3:]
