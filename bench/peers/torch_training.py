"""Training steps in eager PyTorch, with the losses of package models, clipping and fused AdamW.

Batches are made before the clock starts, from examples sorted by length, so that little of them is padding.
"""

from collections import defaultdict
from itertools import cycle, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from peers.model import HIDDEN, Episode, Floats, Model, Peer, Result, Work
from peers.network import Network

STEPS = 16  # in one round, as bench/compare expects
GROUP = 4  # recurrent steps that share one reading of their sentence, as in package train
TEMPERATURE = 0.07


def padded(rows: list[list[int]]) -> Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=-1)


def parts(examples: list[Any], size: int, length: Any) -> list[list[Any]]:
    chosen = sorted(islice(cycle(examples), STEPS * size), key=length)
    return [chosen[start : start + size] for start in range(0, len(chosen), size)]


def additive(visible: Tensor) -> Tensor:
    return torch.where(visible, 0.0, HIDDEN)[:, None]


class Trainer:
    version = f"PyTorch {torch.__version__}"

    def __init__(self, model: Model) -> None:
        self.model, self.network = model, Network(model)
        frozen = ("encoder", "decoder", "wpe") if model.architecture == "two-pass" else ()
        self.trained = [w.requires_grad_() for name, w in self.network.weights.items() if not name.startswith(frozen)]
        self.optimizer = torch.optim.AdamW(self.trained, lr=1e-4, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
        self.logit_of = {token: logit for logit, token in enumerate(model.head)}

    def prepare(self, episodes: list[Episode], batch: int) -> Work:
        if self.model.architecture == "two-pass":
            losses = [self.two_pass(part) for part in parts(episodes, batch, lambda e: len(self.model.prompt(e)))]
        else:
            steps = parts(self.groups(episodes), batch // GROUP, lambda group: len(group[0]))
            answers = parts(episodes, batch // 4, lambda e: len(e["decisions"]))
            losses = [self.recurrent(*pair) for pair in zip(steps, answers, strict=True)]

        def work() -> list[Result]:
            for loss in losses:
                self.optimizer.zero_grad()
                with torch.autocast(self.model.device, torch.bfloat16, enabled=self.model.variant == "bf16"):
                    total = loss()
                total.backward()
                torch.nn.utils.clip_grad_norm_(self.trained, 1, error_if_nonfinite=True, foreach=True)
                self.optimizer.step()
            self.trained[0].sum().item()  # waits for a GPU
            return []

        return work

    def state_loss(self, fields: Tensor, truth: Tensor) -> Tensor:
        """The mean over state rows of the cross-entropies of their fields."""
        sums = fields.clamp(-40, 40).exp() @ self.network.membership
        return (sums.log().sum(-1) - (fields * truth).sum(-1)).mean()

    def answer_tensors(self, episodes: list[Episode]) -> tuple[Tensor, Tensor]:
        ids = padded([[self.model.edge, *e["decisions"][:-1]] for e in episodes]).clamp(min=0)
        return ids, padded([[self.logit_of[token] for token in e["decisions"]] for e in episodes])

    def answer_loss(self, x: Tensor, mask: Tensor, labels: Tensor) -> Tensor:
        """The answers are the last columns of x."""
        hidden, _ = self.network.transform(x, mask, torch.arange(x.shape[1] - labels.shape[1], x.shape[1]))
        return functional.cross_entropy((hidden @ self.network.head()).flatten(0, 1), labels.flatten(), ignore_index=-1)

    def two_pass(self, episodes: list[Episode]) -> Any:
        m, n = self.model, self.network
        prompts, (answers, labels) = padded([m.prompt(e) for e in episodes]), self.answer_tensors(episodes)
        ids, length = torch.cat([prompts, answers], 1), prompts.shape[1]
        real, marks = ids >= 0, (ids == m.mark).nonzero(as_tuple=True)
        ids, positions = ids.clamp(min=0), real.cumsum(1) - 1
        second = ids.masked_fill(ids == m.mark, m.refed)
        mask = additive(real[:, None] & torch.ones(ids.shape[1], ids.shape[1], dtype=torch.bool).tril())
        truth = torch.as_tensor(np.concatenate([m.write(state) for e in episodes for state in e["states"]]))

        def loss() -> Tensor:
            hidden, _ = n.transform(n.embed(ids[:, :length], positions[:, :length]), None)
            latents, targets = n.dense("state_head", hidden[marks]), n.mlp("encoder", truth)
            cosines = functional.normalize(latents) @ functional.normalize(targets).T
            total = functional.cross_entropy(cosines / TEMPERATURE, torch.arange(len(truth)))
            total = total + functional.mse_loss(latents, targets) + self.state_loss(n.mlp("decoder", latents), truth)
            projected = (latents @ n.weights["projection.weight"]).float()
            x = n.embed(second, positions).index_put(marks, projected, accumulate=True)
            return total + self.answer_loss(x, mask, labels)

        return loss

    def groups(self, episodes: list[Episode]) -> list[tuple[list[int], list[tuple[Floats, Floats]]]]:
        """Sentences, each with the states before and after it in GROUP episodes."""
        m, waiting, groups = self.model, defaultdict(list), []
        for episode in episodes:
            states = [m.write(state) for state in episode["states"]]
            for words, before, after in zip(episode["steps"], [0 * states[0], *states], states, strict=False):
                waiting[tuple(words)].append((before, after))
                if len(waiting[tuple(words)]) == GROUP:
                    groups.append((words, waiting.pop(tuple(words))))
        return groups

    def recurrent(self, groups: list[tuple[list[int], list[tuple[Floats, Floats]]]], episodes: list[Episode]) -> Any:
        m, n, count = self.model, self.network, len(self.model.slots)
        slots = torch.tensor(m.slots)

        words = padded([words for words, _ in groups])
        rows, length = words.shape
        pairs = torch.from_numpy(np.array([pairs for _, pairs in groups]))
        before, truth = pairs[:, :, 0].flatten(1, 2), pairs[:, :, 1].flatten(1, 2)
        refed = functional.pad(before, (0, m.refed_width - m.columns))
        ids = torch.cat([words, slots.repeat(rows, GROUP)], 1)
        owner = torch.cat([torch.zeros(length), torch.arange(1, GROUP + 1).repeat_interleave(count)])
        mask = additive((ids >= 0)[:, None] & ((owner == 0) | (owner == owner[:, None])))
        ids, read = ids.clamp(min=0), torch.arange(length, ids.shape[1])
        positions = torch.arange(ids.shape[1]) * (owner == 0)
        refed = functional.pad(refed, (0, 0, length, 0))

        answers, labels = self.answer_tensors(episodes)
        answer_ids = torch.cat([slots.repeat(len(episodes), 1), answers], 1)
        keys = torch.arange(answer_ids.shape[1])
        answer_mask, answer_positions = additive(((keys < count) | (keys <= keys[:, None]))[None]), keys - count
        ends = torch.zeros(*answer_ids.shape, m.refed_width)
        for row, episode in enumerate(episodes):
            ends[row, :count, m.columns : 2 * m.columns] = torch.from_numpy(m.write(episode["states"][-1]))
            ends[row, :count, 2 * m.columns :] = torch.from_numpy(m.write(episode["states"][0]) * m.first_state)

        def loss() -> Tensor:
            hidden, _ = n.transform(n.embed(ids, positions, refed), mask, read)
            total = self.state_loss(n.slot_fields(n.dense("state_head", hidden), before), truth)
            x = n.embed(answer_ids, answer_positions.clamp(min=0), ends)
            return total + self.answer_loss(x, answer_mask, labels)

        return loss


def start(model: Model) -> Peer:
    return Trainer(model)
