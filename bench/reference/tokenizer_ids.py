"""Writes GPT-2's token ids for awkward strings, as Hugging Face's `tokenizers` gives them.

python bench/reference/tokenizer_ids.py > internal/tokenizer/testdata/gpt2_ids.jsonl
"""

import json
import random

from tokenizers import Tokenizer

PARTS = [
    *["The robot", "turns", "counterclockwise", "McDonald", "snake_case", "x" * 70],
    *["'s", "'t", "'re", "'ve", "'m", "'ll", "'d", "'S", "'", "\u2019s", '"', "\u201c"],
    *[" ", " ", "  ", "     ", "\n", "\n\n", "\r\n", "\t", "\v", "\f", " \n "],
    *["\u0085", "\u00a0", "\u2003", "\u200b", "\u2028", "\u3000", "\ufeff", "\u00ad"],
    *["\x00", "\x1c", "\x1f", "\x7f", "\ufffd"],
    *["0", "360", "3.14", "1,000,000", "12345678901234567890", "½", "²", "٣", "Ⅷ"],
    *[".", ",", "...", "?!", "#", "##", "-" * 40, "$", "()", "\\", "<|", "|>"],
    *["café", "cafe\u0301", "Straße", "İ", "οδος", "робот", "机器人", "रोबोट", "로봇"],
    *["🤖", "❤\ufe0f", "👩\u200d🔧", "🇯🇵", "𝐑"],
]
STRINGS = 400


def main() -> None:
    tokenizer = Tokenizer.from_pretrained("distilbert/distilgpt2")
    chance = random.Random(1)
    texts = ["", *dict.fromkeys(PARTS)]
    while len(texts) < STRINGS:
        texts.append("".join(chance.choices(PARTS, k=chance.randint(2, 8))))
    for text in texts:
        ids = tokenizer.encode(text, add_special_tokens=False).ids
        print(json.dumps({"text": text, "ids": ids}, separators=(",", ":")))


if __name__ == "__main__":
    main()
