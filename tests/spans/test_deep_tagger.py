import numpy as np
import torch

from altlas.encoding.encoder import Encoder
from altlas.spans._deep_tagger import DeepTagger
from altlas.spans._optimising import Recipe, optimise
from altlas.spans._sheet import Scaler, make_sheet
from altlas.spans._targets import Targets
from altlas.spans.training import paper_encoder
from tests.made_up_spans import made_up


def tagger_and_sheet(tiny_encoder, texts):
    encoder = Encoder(paper_encoder(tiny_encoder.settings))
    return DeepTagger.above(encoder), make_sheet(texts, encoder.tokens(texts), Scaler(encoder.width), True)


def test_untrained_it_is_the_rest_of_the_encoder(tiny_encoder):
    text = "The river rose"
    tagger, sheet = tagger_and_sheet(tiny_encoder, [text])
    whole = Encoder(tiny_encoder.settings.model_copy(update={"int8": False}))
    top = torch.tensor(next(whole.tokens([text])).vectors).float()
    torch.testing.assert_close(tagger(sheet, 0), tagger.output(top), atol=0.003, rtol=0)


def test_it_learns(tiny_encoder):
    torch.manual_seed(0)
    paragraphs = made_up(40)
    tagger, sheet = tagger_and_sheet(tiny_encoder, [paragraph.text for paragraph in paragraphs])
    targets, words = Targets(sheet, paragraphs, []), sheet.owners >= 0
    tagger.learn(sheet, targets, words, Recipe(0.02, 0, 0, batch=4, epochs=4), 1.0, lambda: None)
    assert ((tagger.predict(sheet, words)[:, 0] > 0.5) == (targets.classes > 0)).mean() > 0.97


def test_early_stopping_returns_to_the_best_epoch():
    head, seen = torch.nn.Linear(1, 1), []

    def losses(batch):
        if head.training:
            yield head.bias.sum()
        else:
            seen.append(head.bias.item())
            yield torch.tensor([3.0, 1, 2, 2, 2, 0][len(seen) - 1])

    recipe = Recipe(0.1, 0, 0, batch=1, epochs=10, patience=3)
    optimise(head, recipe, lambda: np.arange(1), losses, np.arange(1), lambda: None)
    assert len(seen) == 5
    assert head.bias.item() == seen[1]
