"""Of ONNX Runtime's tools for transformers, only what it takes to run a model."""
