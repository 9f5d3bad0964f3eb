"""The `paper` profile's trunk: the whole encoder, trainable."""

import torch
from torch import Tensor

from altlas.cartography.ballots import Ballots
from altlas.cartography.models import Addition, Trunk
from altlas.encoding.pretrained import best_device, load_pretrained

_MAX_TOKENS = 256
_SPAN_CONTEXT = 300


class FineTunedTrunk(Trunk):
    """Reads both texts as one sequence. The addition goes to the first token's input."""

    learning_rate = embedding_learning_rate = 1e-5
    evaluation_batch = 32

    def __init__(self, ballots: Ballots, name: str) -> None:
        super().__init__()
        self.encoder, self._tokeniser, *_ = load_pretrained(name)
        self._texts = _text_pairs(ballots)
        self.width = self.encoder.config.hidden_size
        self.input_width = self.encoder.get_input_embeddings().embedding_dim
        positions = getattr(self.encoder.config, "max_position_embeddings", 0) - 2  # RoBERTa keeps two.
        self._max_tokens = positions if 0 < positions < _MAX_TOKENS else _MAX_TOKENS
        self.to(best_device())

    def batch_size(self, examples: int) -> int:
        return 16

    def forward(self, items: Tensor, addition: Addition | None = None) -> Tensor:
        batch = self._tokeniser(
            [self._texts[item] for item in items.tolist()],
            padding=True,
            padding_side="right",
            truncation=True,
            max_length=self._max_tokens,
            return_tensors="pt",
        ).to(self.encoder.device)
        inputs = self.encoder.get_input_embeddings()(batch.pop("input_ids"))
        if addition:
            mask = batch["attention_mask"][..., None]
            added = addition((inputs * mask).sum(dim=1) / mask.sum(dim=1))
            inputs = torch.cat([inputs[:, :1] + added[:, None], inputs[:, 1:]], dim=1)
        states: Tensor = self.encoder(inputs_embeds=inputs, **batch).last_hidden_state
        return states[:, 0]


def _text_pairs(ballots: Ballots) -> list[str | tuple[str, str]]:
    if ballots.of_spans:
        return [
            (text[start:end], text[max(start - _SPAN_CONTEXT, 0) : end + _SPAN_CONTEXT])
            for text, start, end in ballots.items[["text", "start", "end"]].itertuples(index=False)
        ]
    pairs = ballots.items[["text", "text2"]].itertuples(index=False)
    return [(text, text2) if text2 else text for text, text2 in pairs]
