"""Continues a text with a language model, always taking the likeliest token.

pip install tokenizers "optimum[onnx]"
optimum-cli export onnx --model HuggingFaceTB/SmolLM2-135M-Instruct smollm2
python generate_text.py smollm2 "Once upon a time"
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import frieze
import numpy as np


def generate(session: frieze.Session, prompt: Sequence[int]) -> Iterator[int]:
    """Yields the tokens that follow, for as long as they are asked for."""
    # The keys and values of the tokens so far, each [batch, heads, tokens, depth].
    cache = {
        info.name: np.zeros((1, int(info.shape[1] or 0), 0, int(info.shape[3] or 0)), info.dtype)
        for info in session.inputs
        if info.name.startswith("past_key_values") and info.shape
    }
    wanted = {info.name for info in session.inputs}
    fresh, length = list(prompt), len(prompt)
    while True:
        inputs = cache | {
            "input_ids": np.array([fresh]),
            "attention_mask": np.ones((1, length), np.int64),
            "position_ids": np.array([range(length - len(fresh), length)]),
        }
        outputs = session.run({name: inputs[name] for name in wanted})
        token = int(outputs["logits"][0, -1].argmax())
        yield token
        cache = {name: outputs[name.replace("past_key_values", "present")] for name in cache}
        fresh, length = [token], length + 1


def main() -> None:
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", type=Path, help="an ONNX file, or a folder with model.onnx")
    parser.add_argument("prompt")
    parser.add_argument("--tokenizer", type=Path, help="by default, tokenizer.json by the model")
    parser.add_argument("--tokens", type=int, default=50, help="how many to generate")
    args = parser.parse_args()

    path = args.model / "model.onnx" if args.model.is_dir() else args.model
    tokenizer = Tokenizer.from_file(str(args.tokenizer or path.with_name("tokenizer.json")))
    prompt = tokenizer.encode(args.prompt).ids
    if not prompt:
        parser.error("the prompt is empty")
    session = frieze.Session(frieze.load(path))
    print(tokenizer.decode([*prompt, *islice(generate(session, prompt), args.tokens)]))


if __name__ == "__main__":
    main()
