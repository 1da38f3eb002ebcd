"""Text-only on CTranslate2's Generator, in the precision that the variant names."""

from typing import Any

import ctranslate2
import numpy as np
from ctranslate2.specs import Activation, TransformerDecoderModelSpec

from peers.model import Episode, Model, Peer, Result, Work


def convert(model: Model) -> None:
    weights = model.weights()

    def linear(spec: Any, name: str) -> None:
        spec.weight, spec.bias = np.ascontiguousarray(weights[name + ".weight"].T), weights[name + ".bias"]

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights[name + ".weight"], weights[name + ".bias"]

    activation = Activation.GELUTanh if model.pretrained else Activation.GELU
    spec = TransformerDecoderModelSpec.from_config(model.layers, model.heads, pre_norm=True, activation=activation)
    decoder, table = spec.decoder, weights["wte.weight"]
    decoder.scale_embeddings = False
    decoder.embeddings.weight, decoder.position_encodings.encodings = table, weights["wpe.weight"]
    for index, layer in enumerate(decoder.layer):
        norm(layer.self_attention.layer_norm, f"h.{index}.ln_1")
        linear(layer.self_attention.linear[0], f"h.{index}.attn.c_attn")
        linear(layer.self_attention.linear[1], f"h.{index}.attn.c_proj")
        norm(layer.ffn.layer_norm, f"h.{index}.ln_2")
        linear(layer.ffn.linear_0, f"h.{index}.mlp.c_fc")
        linear(layer.ffn.linear_1, f"h.{index}.mlp.c_proj")
    # The last norm's gain and bias move into the head, whose rows lose their mean. No argmax changes, but int8
    # would drown the logits' differences in what they have in common.
    head, barred = table - table[model.head].mean(0), np.full(len(table), -1e9, np.float32)
    barred[model.head] = 0
    decoder.layer_norm.gamma, decoder.layer_norm.beta = np.ones_like(table[0]), np.zeros_like(table[0])
    decoder.projection.weight = head * weights["ln_f.weight"]
    decoder.projection.bias = head @ weights["ln_f.bias"] + barred
    spec.register_vocabulary([str(token) for token in range(len(table))])
    spec.config.bos_token = spec.config.eos_token = str(model.edge)
    spec.config.unk_token = str(model.refed)
    spec.validate()
    spec.optimize(quantization=None if model.variant == "fp32" else model.variant)
    spec.save(model.scratch)


class TextOnly:
    version = f"CTranslate2 {ctranslate2.__version__}"

    def __init__(self, model: Model) -> None:
        convert(model)
        self.model, self.generator = model, ctranslate2.Generator(model.scratch, intra_threads=model.threads)

    def prepare(self, episodes: list[Episode], batch: int) -> Work:
        prompts = [[str(token) for token in (*self.model.prompt(episode), self.model.edge)] for episode in episodes]
        return lambda: [self.predict(prompt) for prompt in prompts]

    def predict(self, prompt: list[str]) -> Result:
        (result,) = self.generator.generate_batch(
            [prompt], max_length=self.model.answer_limit, include_prompt_in_result=False, return_end_token=True
        )
        return {"answer": result.sequences_ids[0], "state": None}


def start(model: Model) -> Peer:
    return TextOnly(model)
