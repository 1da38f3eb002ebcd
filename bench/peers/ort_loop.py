"""Python's onnxruntime, looping over the graph of `reseed export --plain`."""

from typing import Any

import numpy as np
import onnxruntime

from peers.loops import Loops
from peers.model import Floats, Model, Peer


class Session:
    def __init__(self, model: Model) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = model.threads
        options.log_severity_level = 3
        self.session = onnxruntime.InferenceSession(model.graph, options, providers=["CPUExecutionProvider"])
        parts = [f"{layer}.{part}" for layer in range(model.layers) for part in ("key", "value")]
        self.present = [f"present.{part}" for part in parts]
        self.empty = {f"past.{part}": np.zeros((1, 0, model.width), np.float32) for part in parts}
        self.nothing = np.zeros((model.positions, model.refed_width), np.float32)

    def __call__(
        self, wanted: list[str], ids: Any, positions: Any, mask: Floats, read: Any, refed: Floats | None, past: Any
    ) -> tuple[list[Floats], Any]:
        past, refed = past or self.empty, self.nothing[: len(ids)] if refed is None else refed
        row = {"ids": ids, "positions": positions, "mask": mask, "read": read, "refed": refed}
        feed = {name: value[None] for name, value in row.items()} | past
        if wanted != ["logits"]:
            return [stage[0] for stage in self.session.run(wanted, feed)], None
        logits, *present = self.session.run(wanted + self.present, feed)
        longer = {name: np.concatenate([past[name], new], 1) for name, new in zip(past, present, strict=True)}
        return [logits[0]], longer


def start(model: Model) -> Peer:
    return Loops(model, Session(model), f"onnxruntime {onnxruntime.__version__}")
