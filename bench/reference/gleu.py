"""Print NLTK's G-BLEU of random routes, which testdata/maze/gleu.jsonl holds."""

import json
import random

from nltk.translate.gleu_score import sentence_gleu


def route(rng: random.Random, shortest: int) -> list[int]:
    return [rng.randint(1, 4) for _ in range(rng.randint(shortest, 10))]


def main() -> None:
    rng = random.Random(1)
    for _ in range(100):
        answer = route(rng, 0)
        references = [route(rng, 1) for _ in range(rng.randint(1, 3))]
        gleu = sentence_gleu(references, answer)
        print(json.dumps({"answer": answer, "references": references, "gleu": gleu}))


if __name__ == "__main__":
    main()
