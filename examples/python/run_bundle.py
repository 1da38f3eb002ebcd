"""Runs a bundle without links with onnxruntime and numpy, as docs/bundle.md describes it.

    python3 run_bundle.py BUNDLE < prompts.txt

It reads one ASCII prompt a line, and prints its answer, state and confidence as JSON. It keeps no cache, and
has none of reseed's guards except that it refuses unknown words.
"""

import hashlib
import json
import math
import os
import re
import sys
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np  # noqa: E402
import onnxruntime  # noqa: E402

# The index of the value of each entity's field, in the order of the schema.
State = list[int]


class Row:
    """The tokens of one call of the graph."""

    def __init__(self) -> None:
        self.ids: list[int] = []
        self.positions: list[int] = []
        self.sight: list[int] = []  # a token sees the keys before this index
        self.refed: dict[int, Any] = {}

    def block(self, ids: list[int], positions: list[int]) -> range:
        """Adds tokens that see each other and all before them, and returns their indexes."""
        first = len(self.ids)
        self.ids += ids
        self.positions += positions
        self.sight += [len(self.ids)] * len(ids)
        return range(first, len(self.ids))

    def causal(self, ids: list[int], position: int) -> None:
        for i, token in enumerate(ids):
            self.block([token], [position + i])


def choose(scores: Any) -> tuple[int, float]:
    return int(scores.argmax()), 1 / float(np.exp(scores.astype(np.float64) - scores.max()).sum())


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.manifest = json.loads((folder / "manifest.json").read_bytes())
        if (self.manifest["format"], self.manifest["format_version"]) != ("reseed bundle", 1):
            raise ValueError(f"{folder} is not a bundle of version 1")
        files = {name: (folder / name).read_bytes() for name in ["model.onnx", "tokenizer.json"]}
        for name, data in files.items():
            if hashlib.sha256(data).hexdigest() != self.manifest["files"][name]["sha256"]:
                raise ValueError(f"{folder / name} is damaged")
        self.graph = onnxruntime.InferenceSession(files["model.onnx"], providers=["CPUExecutionProvider"])
        self.net = self.manifest["network"]
        if "links" in self.net:
            raise ValueError("this example does not run a linked network")
        self.architecture = self.net["architecture"]
        self.mark, self.fed, self.edge, self.first_slot = (self.net["words"] + i for i in range(4))
        self.forced = {tuple(p["after"]): p["next"] for p in self.manifest.get("phrases", []) if p.get("forced")}

        tokenizer = json.loads(files["tokenizer.json"])
        if tokenizer["kind"] != "words":
            raise ValueError("this example reads only the tokenizer of whole words")
        self.pieces = [tokenizer["tokens"][i] for i in self.net.get("vocabulary", range(self.net["words"]))]
        self.token_of = {piece: token for token, piece in enumerate(self.pieces)}

        self.entities = self.manifest["schema"]["entities"]
        self.groups: list[tuple[int, list[int]]] = []  # each field's row, and the column of each of its values
        columns: dict[str, int] = {}
        for index, entity in enumerate(self.entities):
            row, owner = (index, None) if self.architecture == "recurrent" else (0, index)
            for field in entity["fields"]:
                keys = [json.dumps([owner, field["name"], value]) for value in field["values"]]
                self.groups.append((row, [columns.setdefault(key, len(columns)) for key in keys]))
        self.columns = len(columns)

    def tokenize(self, step: str) -> list[int]:
        if not self.manifest["text"]["raw"]:
            words = re.findall(r"[a-z0-9]+|\S", step.lower())
            step = " ".join(words if words[-1] in ".?!" else [*words, "."])
            step = re.sub(r" (?=[,.;:?!])", "", re.sub(r"(?<=[a-z0-9]) ' (?=[a-z0-9])", "'", step))
        pieces = re.findall(r" (?= )| ?[A-Za-z0-9]+| ?.", " " + step.strip())
        if unknown := [piece for piece in pieces if piece not in self.token_of]:
            raise ValueError(f"unknown words: {unknown}")
        return [self.token_of[piece] for piece in pieces]

    def run(self, row: Row, read: list[int], outputs: list[str]) -> list[Any]:
        length = len(row.ids)
        if max(row.positions) >= self.net["positions"]:
            raise ValueError("the text does not fit the model's positions")
        feed = {
            "ids": np.array([row.ids], np.int32),
            "positions": np.array([row.positions], np.int32),
            "mask": np.where(np.arange(length) < np.array([row.sight])[..., None], 0, -1e9).astype(np.float32),
            "read": np.array([read], np.int32),
        }
        for port in self.graph.get_inputs():
            if port.name not in feed:
                feed[port.name] = np.zeros((1, length if port.name == "refed" else 0, port.shape[2]), np.float32)
        for index, vector in row.refed.items():
            feed["refed"][0, index] = vector
        return [output[0] for output in self.graph.run(outputs, feed)]

    def snap(self, fields: Any) -> tuple[State, float]:
        choices = [choose(fields[row, columns]) for row, columns in self.groups]
        return [value for value, _ in choices], self.calibrate(math.prod(chance for _, chance in choices))

    def calibrate(self, chance: float) -> float:
        chance, calibration = min(max(chance, 1e-12), 1 - 1e-12), self.manifest["calibration"]
        return 1 / (1 + math.exp(-calibration["scale"] * math.log(chance / (1 - chance)) - calibration["shift"]))

    def add_slots(self, row: Row, blocks: dict[int, State]) -> list[int]:
        count = len(self.entities)
        refed = np.zeros((count, self.net["history"] + 3, self.columns), np.float32)
        for block, state in blocks.items():
            for (entity, columns), value in zip(self.groups, state, strict=True):
                refed[entity, block, columns[value]] = 1
        slots = row.block([self.first_slot + entity for entity in range(count)], [0] * count)
        row.refed = dict(zip(slots, refed.reshape(count, -1), strict=True))
        return list(slots)

    def read_recurrent(self, steps: list[list[int]]) -> tuple[Row, State | None, float]:
        history, span, confidence = self.net["history"], self.net["span"], 1.0
        if self.manifest["text"]["needs_start"] or max(map(len, steps)) > span:
            raise ValueError(f"this example takes no start state, and the model at most {span} tokens a step")
        states: list[State] = []
        for now in range(len(steps)):
            texts = steps[max(0, now - history) : now + 1][::-1]
            positions = [age * span + i for age, text in enumerate(texts) for i in range(len(text))]
            row = Row()
            row.block([token for text in texts for token in text], positions)
            slots = self.add_slots(row, dict(enumerate(states[: -history - 2 : -1])))
            state, chance = self.snap(*self.run(row, slots, ["fields"]))
            states.append(state)
            confidence *= chance
        row = Row()
        self.add_slots(
            row, {history + 1: states[-1]} | ({history + 2: states[0]} if self.net.get("first_state") else {})
        )
        return row, states[-1], confidence

    def read_story(self, steps: list[list[int]]) -> tuple[Row, State | None, float]:
        row, last = Row(), len(steps) - 1
        marked = {"every": list(range(last + 1)), "ends": [0, last], "final": [last]}[self.net["marks"]]
        for i, step in enumerate(steps):
            row.causal(step + [self.mark] * (i in marked), len(row.ids))
        if self.architecture == "text-only":
            return row, None, 0
        marks = [i for i, token in enumerate(row.ids) if token == self.mark]
        latents, fields = self.run(row, marks, ["latents", "fields"])
        if not self.net.get("implicit"):
            row.ids = [self.fed if token == self.mark else token for token in row.ids]
            row.refed = dict(zip(marks, latents, strict=True))
        return row, *self.snap(fields[-1:])

    def answer(self, row: Row) -> tuple[str, float]:
        head = self.net.get("head", [*range(self.net["words"]), self.edge])
        row.causal([self.edge], 0 if self.architecture == "recurrent" else len(row.ids))
        written, chance = [self.edge, self.edge], 1.0
        for _ in range(self.net["answer_limit"] + 1):
            token = self.forced.get(tuple(written[-2:]))
            if token is None:
                best, probability = choose(self.run(row, [len(row.ids) - 1], ["logits"])[0][0])
                token, chance = head[best], chance * probability
                row.causal([token], row.positions[-1] + 1)
            if token == self.edge:
                return "".join(self.pieces[token] for token in written[2:]).strip(), chance
            written.append(token)
        raise ValueError("the answer reached its length limit")

    def predict(self, prompt: str) -> dict[str, Any]:
        if not prompt.isascii():
            raise ValueError("this example reads only ASCII")
        texts = re.split(r"(?<=[.?!])\s+(?=[^\s.?!])", prompt) if self.manifest["text"]["sentences"] else [prompt]
        read = self.read_recurrent if self.architecture == "recurrent" else self.read_story
        row, state, confidence = read([self.tokenize(text) for text in texts])
        answer, chance = self.answer(row) if self.net["answer_limit"] else (None, 0)
        if state is None:
            return {"answer": answer, "state": None, "confidence": self.calibrate(chance)}
        values = iter(state)
        named = {e["name"]: {f["name"]: f["values"][next(values)] for f in e["fields"]} for e in self.entities}
        return {"answer": answer, "state": named, "confidence": confidence}


if __name__ == "__main__":
    bundle = Bundle(Path(sys.argv[1]))
    for line in sys.stdin:
        if line.strip():
            print(json.dumps(bundle.predict(line.strip())))
