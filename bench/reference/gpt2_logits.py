"""Writes a sample of distilgpt2's logits at every position of a few texts, as transformers gives them.

python bench/reference/gpt2_logits.py > models/testdata/distilgpt2_logits.jsonl
"""

import json

import torch
from transformers import AutoTokenizer, GPT2LMHeadModel

MODEL = "distilbert/distilgpt2"
TEXTS = [
    "The robot picks up the red block and places it on the blue one.",
    " Then it turns 270 degrees counterclockwise.\n\nWhere's it facing?",
    "café 机器人 🤖",
    "A",
]
STRIDE = 197  # 256 columns. Each position starts one further on, so that they cover more of the vocabulary.


def main() -> None:
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = GPT2LMHeadModel.from_pretrained(MODEL, dtype=torch.float32).eval()
    for text in TEXTS:
        ids = tokenizer.encode(text)
        with torch.inference_mode():
            logits = model(torch.tensor([ids])).logits[0]
        positions = [
            {
                "argmax": int(row.argmax()),
                "largest": round(float(row.abs().max()), 4),
                "first": first,
                "logits": [round(logit, 4) for logit in row[first::STRIDE].tolist()],
            }
            for first, row in enumerate(logits)
        ]
        print(json.dumps({"text": text, "ids": ids, "stride": STRIDE, "positions": positions}, separators=(",", ":")))


if __name__ == "__main__":
    main()
