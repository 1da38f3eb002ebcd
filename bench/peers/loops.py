"""One episode at a time, greedily and with a KV cache, over any engine's step."""

from functools import cache
from typing import Any, Protocol

import numpy as np

from peers.model import HIDDEN, Episode, Floats, Model, Result, Work


class Step(Protocol):
    def __call__(
        self, wanted: list[str], ids: Any, positions: Any, mask: Floats, read: Any, refed: Floats | None, past: Any
    ) -> tuple[list[Floats], Any]:
        """Runs one row. Returns the wanted stages of the tokens read and, with the logits, the longer cache."""


def ints(values: Any) -> Any:
    return np.array(values, np.int32)


@cache
def mask_of(together: int, after: int, causal: bool, past: int = 0) -> Floats:
    """Some tokens see each other and the past. Those after them see them too, and each other wholly or causally."""
    mask = np.zeros((together + after, past + together + after), np.float32)
    mask[:together, past + together :] = HIDDEN
    if causal:
        mask[together:, past + together :] = np.triu(np.full((after, after), HIDDEN), 1)
    return mask


class Loops:
    def __init__(self, model: Model, step: Step, version: str) -> None:
        self.model, self.step, self.version = model, step, version

    def prepare(self, episodes: list[Episode], batch: int) -> Work:
        follow = {"recurrent": self.recurrent, "two-pass": self.two_pass}[self.model.architecture]
        return lambda: [follow(episode) for episode in episodes]

    def answer(self, ids: list[int], positions: list[int], mask: Floats, refed: Floats) -> list[int]:
        """Decodes from a context whose last token begins the answer."""
        m, first, position = self.model, ints([0]), positions[-1]
        (logits,), past = self.step(["logits"], ints(ids), ints(positions), mask, ints([len(ids) - 1]), refed, None)
        answer, seen = m.complete([]), len(ids)
        while True:
            token = m.head[logits.argmax()]
            answer.append(token)
            if m.finished(m.complete(answer)):
                return answer
            position, mask = position + 1, mask_of(1, 0, False, seen)
            (logits,), past = self.step(["logits"], ints([token]), ints([position]), mask, first, None, past)
            seen += 1

    def two_pass(self, episode: Episode) -> Result:
        m, prompt = self.model, self.model.prompt(episode)
        ids, length = ints(prompt), len(prompt)
        marks = ints(np.flatnonzero(ids == m.mark))
        positions, mask = np.arange(length, dtype=np.int32), mask_of(0, length, True)
        (latents, fields), _ = self.step(["latents", "fields"], ids, positions, mask, marks, None, None)
        refed = np.zeros((length + 1, m.refed_width), np.float32)
        refed[marks], ids[marks] = latents, m.refed
        answer = self.answer([*ids.tolist(), m.edge], list(range(length + 1)), mask_of(0, length + 1, True), refed)
        return {"answer": answer, "state": m.snap(fields[-1]).tolist()}

    def recurrent(self, episode: Episode) -> Result:
        m, slots = self.model, len(self.model.slots)
        states: list[Any] = []
        for words in episode["steps"]:
            count = len(words)
            refed = np.zeros((count + slots, m.refed_width), np.float32)
            if states:
                refed[count:, : m.columns] = m.write(states[-1])
            ids, positions = ints(words + m.slots), ints([*range(count), *[0] * slots])
            read = np.arange(count, count + slots, dtype=np.int32)
            (fields,), _ = self.step(["fields"], ids, positions, mask_of(count, slots, False), read, refed, None)
            states.append(m.snap(fields))
        refed = np.zeros((slots + 1, m.refed_width), np.float32)
        refed[:slots, m.columns : 2 * m.columns] = m.write(states[-1])
        if m.first_state:
            refed[:slots, 2 * m.columns :] = m.write(states[0])
        answer = self.answer([*m.slots, m.edge], [0] * (slots + 1), mask_of(slots, 1, True), refed)
        return {"answer": answer, "state": states[-1].tolist()}
