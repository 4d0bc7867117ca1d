"""A rival as a safetensors file, a JavaScript module or an ONNX model. Nothing here imports torch."""

from .inputs import network_inputs

__all__ = ["network_inputs"]
