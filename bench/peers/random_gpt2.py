"""Gives a folder with GPT-2's vocabulary random weights, for a machine that cannot download any.

python -m peers.random_gpt2 FOLDER WIDTH LAYERS
"""

import sys

import transformers

if __name__ == "__main__":
    folder, width, layers = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    transformers.set_seed(1)
    config = transformers.GPT2Config(n_embd=width, n_layer=layers, n_head=width // 64)
    transformers.GPT2Model(config).save_pretrained(folder)
