"""The layers of a BERT-like encoder as an ONNX Runtime graph with 8-bit matrix products.

Plain dynamic quantisation ruins RoBERTa's features, as a few dimensions of a few tokens are many times
larger than the rest. So each input dimension is centred and scaled first, with the inverse folded into the
weights (as in SmoothQuant), and each token gets a scale of its own. Writing the graph takes a second or two,
so nothing is exported or stored.
"""

import copy
from typing import Any

import numpy as np
import numpy.typing as npt
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper

# Without VNNI, x86 adds pairs of uint8 x int8 products in 16 bits: 2 * 255 * 64 still fits.
_WEIGHT_STEPS = 64
_INPUT_STEPS = 127

PROBE = (
    "The river rose two metres on Monday, 14 March, leaving 3,500 people without power. That is why the "
    'council closed the bridge. "We didn\'t expect it," said the mayor; she has asked for $2 million (about '
    "half of the budget). Is it enough? Critics, however, doubt that the plan can work, because similar "
    "schemes failed in France and Japan.\nA week later I walked home, and nobody was there! Patients treated "
    "with the drug showed fewer symptoms of chronic infection: this suggests a well-known effect."
)
"""Ordinary text on which the size of each dimension is measured."""


def supports(config: Any) -> bool:
    return (
        config.model_type in ("bert", "camembert", "roberta", "xlm-roberta")
        and config.hidden_act == "gelu"
        and not config.is_decoder
    )


class Int8Trunk:
    """Token ids of one window to their vectors halfway up and at the top: (2, tokens, width)."""

    def __init__(self, model: Any, probe: list[int], threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Others need the cores.
        options.enable_mem_pattern = False
        graph = _Graph(_linear_inputs(model, probe)).encoder(model)
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        del graph
        # A copy lets go of the mapped weights file. A multilingual vocabulary is larger than what that frees.
        small = model.embeddings.word_embeddings.weight.numel() < model.num_parameters() / 2
        self._embeddings = copy.deepcopy(model.embeddings) if small else model.embeddings

    def __call__(self, ids: list[int]) -> npt.NDArray[np.float32]:
        with torch.inference_mode():
            embedded = self._embeddings(input_ids=torch.tensor([ids])).numpy()
        return np.asarray(self._session.run(None, {"embedded": embedded})[0])


def _linear_inputs(model: Any, ids: list[int]) -> dict[torch.nn.Module, torch.Tensor]:
    inputs: dict[torch.nn.Module, torch.Tensor] = {}
    hooks = [
        module.register_forward_pre_hook(lambda linear, given: inputs.update({linear: given[0][0]}))
        for module in model.encoder.modules()
        if isinstance(module, torch.nn.Linear)
    ]
    with torch.no_grad():
        model(input_ids=torch.tensor([ids]))
    for hook in hooks:
        hook.remove()
    return inputs


class _Graph:
    def __init__(self, linear_inputs: dict[torch.nn.Module, torch.Tensor]) -> None:
        self._linear_inputs = linear_inputs
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    @torch.no_grad()
    def encoder(self, model: Any) -> bytes:
        states = ["embedded"]
        for layer in model.encoder.layer:
            hidden = states[-1]
            own = layer.attention.self
            projected = self._linear(hidden, own.query, own.key, own.value)
            parts = [f"{projected}_{part}" for part in "qkv"]
            self._nodes.append(helper.make_node("Split", [projected], parts, axis=-1, num_outputs=3))
            heads = model.config.num_attention_heads
            attended = self._node("MultiHeadAttention", *parts, domain="com.microsoft", num_heads=heads)
            hidden = self._residual(attended, hidden, layer.attention.output)
            inner = self._node("Gelu", self._linear(hidden, layer.intermediate.dense))
            states.append(self._residual(inner, hidden, layer.output))
        both = self._node("Concat", states[(len(states) - 1) // 2], states[-1], axis=0)
        given, made = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [rows, "tokens", model.config.hidden_size])
            for name, rows in (("embedded", 1), (both, 2))
        )
        graph = helper.make_graph(self._nodes, "trunk", [given], [made], self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString())

    def _residual(self, value: str, skipped: str, output: Any) -> str:
        total = self._node("Add", self._linear(value, output.dense), skipped)
        norm = output.LayerNorm
        return self._node("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)

    def _linear(self, value: str, *linears: Any) -> str:
        """Linear layers that share an input, side by side."""
        weight = torch.cat([linear.weight for linear in linears]).T
        seen = self._linear_inputs[linears[0]]
        centre = seen.mean(0)
        reach = (seen - centre).abs().amax(0)
        reach = reach.clamp(min=reach.median().item() + 1e-6)  # The probe is too short to show small ones.
        smoothing = (reach / weight.square().mean(1).sqrt().clamp(min=1e-6)).sqrt()
        bias = torch.cat([linear.bias for linear in linears]) + centre @ weight
        weight = weight * smoothing[:, None]
        weight_step = weight.abs().amax(0).clamp(min=1e-12) / _WEIGHT_STEPS

        value = self._node("Mul", self._node("Sub", value, centre), 1 / smoothing)
        peak = self._node("ReduceMax", self._node("Abs", value), np.array([-1]))
        peak = self._node("Max", peak, np.float32(1e-12))
        step, zero = np.float32(1 / _INPUT_STEPS), np.uint8(128)
        integers = self._node("QuantizeLinear", self._node("Div", value, peak), step, zero)
        weights = (weight / weight_step).round().to(torch.int8)
        product = self._node(
            "MatMulIntegerToFloat", integers, weights, step, weight_step, zero, domain="com.microsoft"
        )
        return self._node("Add", self._node("Mul", product, peak), bias)

    def _node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self._nodes.append(helper.make_node(operator, names, [f"node{len(self._nodes)}"], **attributes))
        return str(self._nodes[-1].output[0])

    def _constant(self, value: Any) -> str:
        array = value.detach().numpy() if isinstance(value, torch.Tensor) else np.asarray(value)
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return str(self._constants[-1].name)
