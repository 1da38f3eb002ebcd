"""Writes MiniLM's token ids for a few normalised steps, and a sample of its last layer, as transformers gives them.

python bench/reference/minilm_words.py > models/testdata/minilm_words.jsonl
"""

import json

import torch
from transformers import AutoModel, AutoTokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = [
    "pour the 2nd beaker into the leftmost one, then stir.",
    "user: i don't care - an eritrean café, unaffordable or not?",
    "teh 🤖 " + "x" * 101 + " goes counterclockwise!",
]
STRIDE = 23


def main() -> None:
    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL).eval()
    for text in TEXTS:
        ids = tokenizer.encode(text)
        with torch.inference_mode():
            values = model(torch.tensor([ids])).last_hidden_state.flatten()[::STRIDE].tolist()
        sample = {"text": text, "ids": ids, "stride": STRIDE, "values": [round(value, 5) for value in values]}
        print(json.dumps(sample, separators=(",", ":")))


if __name__ == "__main__":
    main()
