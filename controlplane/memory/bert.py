"""A BERT model's published weights as a graph for onnxruntime, so that running it needs no torch."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import numpy
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from controlplane.core.files import write_atomic

FUSED = "com.microsoft"  # onnxruntime's own operators, each a whole step of a transformer
INPUTS = ("input_ids", "token_type_ids")


class _Graph:
    def __init__(self, folder: Path) -> None:
        self.config = json.loads((folder / "config.json").read_bytes())
        weights = folder / "model.safetensors"
        self.weights = {key.removeprefix("bert."): each for key, each in load_file(weights).items()}
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def step(self, operator: str, *inputs: Any, domain: str = FUSED, **attributes: Any) -> str:
        """An input is an array, or the result of an earlier step."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"step{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], domain=domain, **attributes))
        return result

    def layer(self, name: str) -> tuple[Any, Any]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def linear(self, given: str, name: str) -> str:
        """In whole numbers, which is three times as fast. Seven bits, since eight overflow before AVX-512."""
        weight, bias = self.layer(name)
        scale = numpy.abs(weight).max(axis=1) / 63
        whole = numpy.round(weight.T / scale).astype(numpy.int8)
        return self.step("DynamicQuantizeMatMul", given, whole, scale, "", bias)

    def added(self, given: str, before: str, name: str) -> str:
        dense, norm = self.linear(given, f"{name}.dense"), self.layer(f"{name}.LayerNorm")
        return self.step(
            "SkipLayerNormalization", dense, before, *norm, epsilon=self.config["layer_norm_eps"]
        )

    def _constant(self, array: Any) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)


def converted(folder: Path) -> bytes:
    """It takes one text, or one pair, without padding. A classifier gives a score, any other a vector."""
    graph = _Graph(folder)
    scores = "classifier.weight" in graph.weights
    tables = [
        graph.weights[f"embeddings.{of}_embeddings.weight"] for of in ("word", "position", "token_type")
    ]
    norm, epsilon = graph.layer("embeddings.LayerNorm"), graph.config["layer_norm_eps"]
    hidden = graph.step("EmbedLayerNormalization", *INPUTS, *tables, *norm, epsilon=epsilon)
    graph.nodes[-1].output.append("mask")  # unused, but the operator must have it
    layers = graph.config["num_hidden_layers"]
    for number in range(layers):
        name, asking = f"encoder.layer.{number}", hidden
        if scores and number == layers - 1:  # a classifier reads only the first token
            asking = graph.step("Gather", hidden, numpy.array([0]), domain="", axis=1)
        attended = graph.step(
            "MultiHeadAttention",
            graph.linear(asking, f"{name}.attention.self.query"),
            graph.linear(hidden, f"{name}.attention.self.key"),
            graph.linear(hidden, f"{name}.attention.self.value"),
            num_heads=graph.config["num_attention_heads"],
        )
        hidden = graph.added(attended, asking, f"{name}.attention.output")
        widened = graph.step("Gelu", graph.linear(hidden, f"{name}.intermediate.dense"))
        hidden = graph.added(widened, hidden, f"{name}.output")
    if scores:
        result = graph.linear(
            graph.step("Tanh", graph.linear(hidden, "pooler.dense"), domain=""), "classifier"
        )
    else:
        result = graph.step("ReduceMean", hidden, domain="", axes=[1])
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT32, [1, "tokens"]) for name in INPUTS]
    outputs = [helper.make_tensor_value_info(result, TensorProto.FLOAT, None)]
    whole = helper.make_graph(graph.nodes, "bert", inputs, outputs, graph.constants)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
    return bytes(helper.make_model(whole, opset_imports=versions, ir_version=8).SerializeToString())


if __name__ == "__main__":
    target = Path(sys.argv[1])
    write_atomic(target, converted(target.parent))
