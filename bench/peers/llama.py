"""Text-only on llama.cpp, in F32 or, for int8, Q8_0. pip compiles it for this processor."""

from pathlib import Path

import gguf
import llama_cpp
import numpy as np

from peers.model import Episode, Model, Peer, Result, Work


def convert(model: Model, path: Path) -> None:
    weights, writer = model.weights(), gguf.GGUFWriter(path, "gpt2")
    tokens = len(weights["wte.weight"])
    writer.add_context_length(model.positions)
    writer.add_embedding_length(model.width)
    writer.add_feed_forward_length(4 * model.width)
    writer.add_block_count(model.layers)
    writer.add_head_count(model.heads)
    writer.add_layer_norm_eps(1e-5)
    # Prompts arrive as ids, but llama.cpp wants a tokenizer all the same.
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


class TextOnly:
    version = f"llama-cpp-python {llama_cpp.__version__}"

    def __init__(self, model: Model) -> None:
        path, self.model = Path(model.scratch, "model.gguf"), model
        convert(model, path)
        self.llama = llama_cpp.Llama(
            str(path), n_ctx=model.positions, n_threads=model.threads, n_threads_batch=model.threads, verbose=False
        )

    def prepare(self, episodes: list[Episode], batch: int) -> Work:
        return lambda: [self.predict(episode) for episode in episodes]

    def predict(self, episode: Episode) -> Result:
        m, llama = self.model, self.llama
        answer: list[int] = []
        llama.reset()
        while not m.finished(answer):
            llama.eval(answer[-1:] or [*m.prompt(episode), m.edge])
            logits = np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(llama.ctx, -1), (llama.n_vocab(),))
            answer.append(m.head[logits[m.head].argmax()])
        return {"answer": answer, "state": None}


def start(model: Model) -> Peer:
    return TextOnly(model)
