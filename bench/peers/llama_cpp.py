"""Text-only on llama.cpp's server, in F32 or, for int8, Q8_0."""

import atexit
import http.client
import json
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from peers.model import Episode, Model, Peer, Result, Work


def convert(model: Model, path: Path) -> int:
    """Writes the model as GGUF, and returns the size of its vocabulary."""
    weights, writer = model.weights(), gguf.GGUFWriter(path, "gpt2")
    tokens = len(weights["wte.weight"])
    writer.add_context_length(model.positions)
    writer.add_embedding_length(model.width)
    writer.add_feed_forward_length(4 * model.width)
    writer.add_block_count(model.layers)
    writer.add_head_count(model.heads)
    writer.add_layer_norm_eps(1e-5)
    # Prompts arrive as ids, but the server wants a tokenizer all the same.
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list([f"t{token}" for token in range(tokens)])
    writer.add_token_merges(["t 0"])
    writer.add_bos_token_id(model.edge)
    writer.add_eos_token_id(model.edge)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, model.layers)
    for name, values in weights.items():
        kind = gguf.GGMLQuantizationType.F32
        if name.startswith("h.") and values.ndim == 2:
            values = np.ascontiguousarray(values.T)
            kind = gguf.GGMLQuantizationType.Q8_0 if model.variant == "int8" else kind
        target = names.get_name("transformer." + name, try_suffixes=[".weight", ".bias"])
        writer.add_tensor(target, gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return tokens


class TextOnly:
    def __init__(self, model: Model) -> None:
        path, self.address = Path(model.scratch, "model.gguf"), str(Path(model.scratch, "llama.sock"))
        tokens, self.model = convert(model, path), model
        self.banned = [[token, False] for token in range(tokens) if token not in model.head]
        flags = f"--threads {model.threads} --ctx-size {model.positions} --parallel 1 --cache-ram 0 --no-webui"
        log = Path(model.scratch, "llama.log")
        with log.open("w") as output:
            command = [model.llama_server, "--model", str(path), "--host", self.address, *flags.split()]
            server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        atexit.register(server.kill)
        while True:
            try:
                self.version = "llama.cpp " + self.call("GET", "/props")["build_info"]
                return
            except OSError:
                if server.poll() is not None:
                    sys.exit("llama-server ended:\n" + log.read_text())
                time.sleep(0.05)

    def call(self, method: str, path: str, request: Any = None) -> Any:
        connection = http.client.HTTPConnection("localhost")
        with socket.socket(socket.AF_UNIX) as connection.sock:
            connection.sock.connect(self.address)
            connection.request(method, path, request and json.dumps(request).encode())
            response = connection.getresponse()
            if response.status != http.HTTPStatus.OK:
                raise OSError(response.read().decode())
            return json.load(response)

    def prepare(self, episodes: list[Episode], batch: int) -> Work:
        return lambda: [self.predict(episode) for episode in episodes]

    def predict(self, episode: Episode) -> Result:
        request = {
            "prompt": [*self.model.prompt(episode), self.model.edge],
            "n_predict": self.model.answer_limit,
            "samplers": ["top_k"],
            "top_k": 1,
            "logit_bias": self.banned,
            "return_tokens": True,
            "response_fields": ["tokens"],
        }
        return {"answer": self.call("POST", "/completion", request)["tokens"], "state": None}


def start(model: Model) -> Peer:
    return TextOnly(model)
