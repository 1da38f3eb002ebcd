"""A model as bench/compare describes it, and what every peer does with one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Floats: TypeAlias = NDArray[np.float32]
HIDDEN = -1e9


class Episode(TypedDict):
    """An episode in the embedding's rows. Only training gets its labels."""

    steps: list[list[int]]
    states: list[list[int]]
    decisions: list[int]


class Result(TypedDict):
    """An answer's tokens, with its end if it reached one, and each group's value in the last state."""

    answer: list[int]
    state: list[int] | None


Work: TypeAlias = Callable[[], list[Result]]


class Peer(Protocol):
    version: str

    def prepare(self, episodes: list[Episode], batch: int) -> Work:
        """Returns the part that is timed."""


@dataclass
class Model:
    peer: str
    variant: str
    threads: int
    device: str
    scratch: str
    checkpoint: str
    graph: str

    architecture: str
    width: int
    layers: int
    heads: int
    positions: int
    pretrained: bool
    answer_limit: int
    head: list[int]
    mark: int
    refed: int
    edge: int
    slots: list[int]
    refed_width: int
    first_state: bool
    columns: int
    field_of: list[int]
    # Value i of group g is written at cells[g][i] of a flat state, which has `columns` cells for each slot.
    cells: list[list[int]]
    # Two tokens of an answer, and the one that always follows them.
    forced: list[list[int]]

    def weights(self) -> dict[str, Floats]:
        """Reads the checkpoint, joining query, key and value as GPT-2 does."""
        with safe_open(self.checkpoint, "numpy") as file:
            names = file.keys()
            weights = {name: file.get_tensor(name) for name in names if "/" not in name}
        for layer in range(self.layers):
            for kind in ("weight", "bias"):
                parts = [weights.pop(f"h.{layer}.attn.{part}.{kind}") for part in "qkv"]
                weights[f"h.{layer}.attn.c_attn.{kind}"] = np.concatenate(parts, -1)
        return weights

    def prompt(self, episode: Episode) -> list[int]:
        return [token for step in episode["steps"] for token in (*step, self.mark)]

    @cached_property
    def cell_table(self) -> Any:
        """The cells, each group's padded with its first."""
        most = max(map(len, self.cells))
        return np.array([cells + cells[:1] * (most - len(cells)) for cells in self.cells])

    def snap(self, scores: Floats) -> Any:
        return scores.reshape(-1)[self.cell_table].argmax(-1)

    def write(self, state: Any) -> Floats:
        rows = np.zeros((len(self.slots), self.columns), np.float32)
        rows.reshape(-1)[self.cell_table[np.arange(len(self.cells)), state]] = 1
        return rows

    @cached_property
    def wording(self) -> dict[tuple[int, ...], int]:
        return {(first, second): following for first, second, following in self.forced}

    def finished(self, answer: list[int]) -> bool:
        return len(answer) >= self.answer_limit or answer[-1:] == [self.edge]

    def complete(self, answer: list[int]) -> list[int]:
        """Appends the fixed wording that follows, which the network neither predicts nor sees."""
        while not self.finished(answer):
            following = self.wording.get((self.edge, self.edge, *answer[-2:])[-2:])
            if following is None:
                break
            answer.append(following)
        return answer
