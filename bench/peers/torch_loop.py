"""Eager PyTorch in inference mode, for the tiny models."""

from typing import Any

import torch

from peers.loops import Loops
from peers.model import Floats, Model, Peer
from peers.network import Network


class Stepper:
    def __init__(self, model: Model) -> None:
        self.network = Network(model)
        self.head = self.network.head().contiguous()

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def __call__(
        self, wanted: list[str], ids: Any, positions: Any, mask: Floats, read: Any, refed: Floats | None, past: Any
    ) -> tuple[list[Floats], Any]:
        n, tensor = self.network, torch.from_numpy
        x = n.embed(tensor(ids[None]), tensor(positions[None]), None if refed is None else tensor(refed))
        hidden, present = n.transform(x, tensor(mask), tensor(read) if len(read) < len(ids) else None, past)
        if wanted == ["logits"]:
            return [(hidden @ self.head).numpy()[0]], present
        latents = n.dense("state_head", hidden[0])
        if refed is None:
            return [latents.numpy(), n.mlp("decoder", latents[-1:]).numpy()], None
        return [n.slot_fields(latents, tensor(refed[read])).numpy()], None


def start(model: Model) -> Peer:
    return Loops(model, Stepper(model), f"PyTorch {torch.__version__}")
