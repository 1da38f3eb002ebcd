"""The networks of package models as bare PyTorch functions, which cost less a call than modules do."""

import torch
from torch import Tensor
from torch.nn import functional

from peers.model import Model


class Network:
    def __init__(self, model: Model) -> None:
        torch.set_num_threads(model.threads)
        if model.device != "cpu":  # a default device costs every call some time
            torch.set_default_device(model.device)
        self.model, dtype = model, torch.float16 if model.variant == "fp16" else torch.float32
        self.weights = {name: torch.as_tensor(values, dtype=dtype) for name, values in model.weights().items()}
        self.head_tokens = torch.tensor(model.head)
        self.membership = functional.one_hot(torch.tensor(model.field_of)).float()

    def dense(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self.weights[name + ".weight"].T, self.weights[name + ".bias"])

    def norm(self, name: str, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:], self.weights[name + ".weight"], self.weights[name + ".bias"])

    def mlp(self, name: str, x: Tensor) -> Tensor:
        return self.dense(name + ".2", self.dense(name + ".1", self.dense(name + ".0", x).relu()).relu())

    def embed(self, ids: Tensor, positions: Tensor, refed: Tensor | None = None) -> Tensor:
        x = functional.embedding(ids, self.weights["wte.weight"])
        x = x + functional.embedding(positions, self.weights["wpe.weight"])
        return x if refed is None else x + refed @ self.weights["projection.weight"]

    def transform(
        self, x: Tensor, mask: Tensor | None, read: Tensor | None = None, past: list[Tensor] | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        """Runs the blocks over [rows, length, width], causally if there is no mask.

        The last block finishes only the columns that are read. It returns them, and the longer cache.
        """
        m, present = self.model, []
        for layer in range(m.layers):
            name = f"h.{layer}."
            joint = self.dense(name + "attn.c_attn", self.norm(name + "ln_1", x))
            queries, keys, values = joint.unflatten(-1, (3, m.heads, -1)).permute(2, 0, 3, 1, 4).unbind()
            if past:
                keys, values = torch.cat([past[2 * layer], keys], 2), torch.cat([past[2 * layer + 1], values], 2)
            present += [keys, values]
            if layer == m.layers - 1 and read is not None and mask is not None:
                x, queries, mask = x.index_select(1, read), queries.index_select(2, read), mask.index_select(-2, read)
            mixed = functional.scaled_dot_product_attention(queries, keys, values, mask, is_causal=mask is None)
            x = x + self.dense(name + "attn.c_proj", mixed.transpose(1, 2).flatten(2))
            up = self.dense(name + "mlp.c_fc", self.norm(name + "ln_2", x))
            x = x + self.dense(name + "mlp.c_proj", functional.gelu(up, approximate="tanh" if m.pretrained else "none"))
        return self.norm("ln_f", x), present

    def head(self) -> Tensor:
        return self.weights["wte.weight"][self.head_tokens].T

    def slot_fields(self, latents: Tensor, refed: Tensor) -> Tensor:
        """A recurrent slot's scores, with its bonus for the value that each field had."""
        columns = self.model.columns
        return latents[..., :columns] + refed[..., :columns] * (latents[..., columns:] @ self.membership.T)
