"""The tagger of the paper profile: the encoder's next two layers, trained, under a linear layer."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from altlas.encoding.encoder import Encoder
from altlas.encoding.pretrained import best_device, load_pretrained
from altlas.encoding.windows import windows
from altlas.errors import InputError
from altlas.spans._optimising import Recipe, Rows, optimise, shuffled
from altlas.spans._sheet import Sheet
from altlas.spans._targets import INITIAL_BIAS, OUTPUTS, Targets, probabilities

TRAINED_LAYERS = 2

_FAMILIES = ("bert", "camembert", "electra", "roberta", "xlm-roberta")
_SHAPE = (
    "model_type",
    "hidden_size",
    "num_attention_heads",
    "intermediate_size",
    "hidden_act",
    "layer_norm_eps",
)
_WINDOW = 510


class DeepTagger(nn.Module):
    def __init__(self, shape: dict[str, Any]) -> None:
        super().__init__()
        self.shape = shape
        config = AutoConfig.for_model(**shape, num_hidden_layers=TRAINED_LAYERS, vocab_size=8)
        self.layers = AutoModel.from_config(config).encoder
        self.output = nn.Linear(config.hidden_size, OUTPUTS)
        self.output.bias.data[:] = torch.tensor(INITIAL_BIAS)
        self.to(best_device()).eval()

    @classmethod
    def above(cls, encoder: Encoder) -> "DeepTagger":
        """With the pretrained weights of the layers that follow the encoder's cut."""
        cut = encoder.settings.layers
        model = load_pretrained(encoder.settings.name, cut + TRAINED_LAYERS).model
        if model.config.model_type not in _FAMILIES:
            raise InputError(
                f"The paper profile trains layers of these kinds of encoder: {', '.join(_FAMILIES)}. "
                f"{encoder.settings.name} is a {model.config.model_type}; use the fast profile with it."
            )
        if cut + TRAINED_LAYERS > encoder.depth:
            raise InputError(
                f"The paper profile trains {TRAINED_LAYERS} layers above the encoder's cut, and "
                f"{encoder.settings.name} has {encoder.depth} in all. Lower ALTLAS_ENCODER__LAYERS."
            )
        tagger = cls({name: getattr(model.config, name) for name in _SHAPE})
        tagger.layers.layer.load_state_dict(nn.ModuleList(list(model.encoder.layer)[cut:]).state_dict())
        return tagger

    def forward(self, sheet: Sheet, text: int, dropout: float = 0.0) -> Tensor:
        """The logits of one text's words, each read at its first token."""
        encoded, device = sheet.tokens[text], self.output.weight.device
        states = []
        for read, kept in windows(len(encoded.vectors), _WINDOW):
            # These layers know no order, so the special tokens may all follow the text.
            vectors = torch.from_numpy(np.concatenate([encoded.vectors[read], encoded.frame]))
            states.append(self.layers(vectors.to(device).float()[None]).last_hidden_state[0, kept])
        words = torch.cat(states)[torch.from_numpy(sheet.words[text].tokens[:, 0]).to(device)]
        logits: Tensor = self.output(nn.functional.dropout(words, dropout, self.training))
        return logits

    @torch.inference_mode()
    def predict(self, sheet: Sheet, wanted: npt.NDArray[np.bool_]) -> npt.NDArray[np.float32]:
        found = np.zeros((len(sheet), 3), np.float32)
        for text in np.unique(sheet.owners[wanted]):
            found[_rows(sheet, text)] = probabilities(self(sheet, text)).cpu().numpy()
        return found

    def learn(
        self,
        sheet: Sheet,
        targets: Targets,
        taught: npt.NDArray[np.bool_],
        recipe: Recipe,
        none_weight: float,
        tick: Callable[[], None],
    ) -> None:
        """Reads whole texts, and stops early by those that it is not taught."""
        texts = np.unique(sheet.owners[taught & targets.known])

        def losses(batch: Rows) -> Iterator[Tensor]:
            words = sum(len(sheet.words[text]) for text in batch)
            for text in batch:  # Adding up gradients text by text wastes nothing on padding.
                rows = _rows(sheet, text)
                loss = targets.loss(self(sheet, text, recipe.dropout), torch.from_numpy(rows), none_weight)
                yield loss[torch.from_numpy(targets.known[rows]).to(loss.device)].sum() / words

        validation = np.unique(sheet.owners[~taught & targets.known])
        optimise(self, recipe, lambda: shuffled(texts), losses, validation, tick)


def _rows(sheet: Sheet, text: int) -> Rows:
    return np.arange(sheet.firsts[text], sheet.firsts[text] + len(sheet.words[text]))
