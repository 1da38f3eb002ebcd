"""Two-pass on transformers' GPT2Model: SDPA, a KV cache, sorted batches, and finished rows leaving the batch."""

import torch
import transformers
from torch import Tensor
from transformers.pytorch_utils import Conv1D

from peers.model import Episode, Model, Peer, Result, Work
from peers.network import Network


def use_onednn(layer: Conv1D) -> None:
    """Packs a weight for oneDNN, as torch.compile does when it freezes a model. MKL is slow on AMD's processors."""
    weight, bias = torch.ops.mkldnn._reorder_linear_weight(layer.weight.T.contiguous(), None), layer.bias
    layer.forward = lambda x: torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


class TwoPass:
    version = f"transformers {transformers.__version__}, PyTorch {torch.__version__}"

    def __init__(self, model: Model) -> None:
        self.model, self.network = model, Network(model)
        self.head = self.network.head().contiguous()
        config = transformers.GPT2Config(
            vocab_size=len(self.network.weights["wte.weight"]),
            n_positions=model.positions,
            n_embd=model.width,
            n_layer=model.layers,
            n_head=model.heads,
            activation_function="gelu_pytorch_tanh" if model.pretrained else "gelu",
            bos_token_id=model.edge,
            eos_token_id=model.edge,
            attn_implementation="sdpa",
        )
        with torch.device("meta"):
            self.gpt2 = transformers.GPT2Model(config)
        self.gpt2.load_state_dict({name: self.network.weights[name] for name in self.gpt2.state_dict()}, assign=True)
        self.gpt2.eval().requires_grad_(False)
        for layer in self.gpt2.modules():
            if model.variant == "onednn" and isinstance(layer, Conv1D):
                use_onednn(layer)

    def prepare(self, episodes: list[Episode], batch: int) -> Work:
        def work() -> list[Result]:
            prompts = [self.model.prompt(episode) for episode in episodes]
            order = sorted(range(len(prompts)), key=lambda i: len(prompts[i]))
            results: dict[int, Result] = {}
            with torch.inference_mode():
                for start in range(0, len(order), batch):
                    part = order[start : start + batch]
                    results.update(zip(part, self.predict([prompts[i] for i in part]), strict=True))
            return [results[i] for i in range(len(prompts))]

        return work

    def predict(self, prompts: list[list[int]]) -> list[Result]:
        m, n, length = self.model, self.network, max(map(len, prompts))
        ids = torch.tensor([[-1] * (length - len(prompt)) + prompt + [m.edge] for prompt in prompts])
        mask, marks = ids >= 0, ids == m.mark
        ids, positions = ids.clamp(min=0), (mask.cumsum(1) - 1).clamp(min=0)
        hidden = self.gpt2(
            input_ids=ids[:, :-1], attention_mask=mask[:, :-1], position_ids=positions[:, :-1], use_cache=False
        ).last_hidden_state
        fields = n.mlp("decoder", n.dense("state_head", hidden[:, -1])).float().cpu().numpy()
        x = self.gpt2.wte(ids.masked_fill(marks, m.refed))
        x[marks] += n.dense("state_head", hidden[marks[:, :-1]]) @ n.weights["projection.weight"]
        answers = self.decode(x, mask, positions)
        return [{"answer": answer, "state": m.snap(row).tolist()} for answer, row in zip(answers, fields, strict=True)]

    def decode(self, x: Tensor, mask: Tensor, positions: Tensor) -> list[list[int]]:
        answers: list[list[int]] = [[] for _ in range(len(x))]
        live, cache = answers, transformers.DynamicCache(config=self.gpt2.config)
        while True:
            out = self.gpt2(inputs_embeds=x, cache=cache, attention_mask=mask, position_ids=positions, use_cache=True)
            tokens = self.network.head_tokens[(out.last_hidden_state[:, -1] @ self.head).argmax(-1)]
            for answer, token in zip(live, tokens.tolist(), strict=True):
                answer.append(token)
            going = [row for row, answer in enumerate(live) if not self.model.finished(answer)]
            if not going:
                return answers
            if len(going) < len(live):
                cache.batch_select_indices(torch.tensor(going))
                live, tokens, mask, positions = (
                    [live[row] for row in going],
                    tokens[going],
                    mask[going],
                    positions[going],
                )
            x, positions = self.gpt2.wte(tokens[:, None]), positions[:, -1:] + 1
            mask = torch.nn.functional.pad(mask, (0, 1), value=True)


def start(model: Model) -> Peer:
    return TwoPass(model)
