import numpy as np
import pytest
import torch

from altlas.cartography.ballots import index_votes
from altlas.cartography.dynamics import make_optimiser, summarise, train_step
from altlas.cartography.features import item_features
from altlas.cartography.fine_tuning import FineTunedTrunk
from altlas.cartography.maps import draw_maps
from altlas.cartography.models import AnnotatorModel, FrozenTrunk, MajorityModel, other_labels
from altlas.cartography.settings import MapSettings
from altlas.corpus.records import CrowdTable
from altlas.encoding.encoder import Encoder
from tests.cartography.crowds import careful, simulate, simulate_spans, table_of


def test_the_three_measures():
    measures = summarise(np.array([[0.2], [0.5], [0.8]])).iloc[0]
    assert measures.tolist() == pytest.approx([0.5, np.sqrt(0.06), 1 / 3])


def test_class_weights_are_log_scaled_and_gold_is_taught():
    table = table_of([(f"i{n}", "", "a" if n else "b") for n in range(10)])
    model = MajorityModel(FrozenTrunk(np.zeros((10, 2), np.float16)), index_votes(table, gold={"i1": ["b"]}))
    assert float(model.weights[0] / model.weights[1]) == pytest.approx(np.log(11) / np.log(1 + 10 / 9))
    assert (model.targets[1], model.taught[1]) == (0, 1)


def test_a_workers_summary_does_not_give_the_vote_away():
    table, _ = simulate(60)
    changed = table.votes.copy()
    changed.loc[0, "label"] = "contrast;result"
    before, after = (
        other_labels(index_votes(CrowdTable(table.items, votes)), 0) for votes in (table.votes, changed)
    )
    assert (before[0] == after[:2]).all()
    # Nor does the summary differ by label among the votes that it stands beside.
    ballots = index_votes(table)
    assert len(np.unique(before[ballots.worker == 0], axis=0)) <= 5


def test_maps_learn_cues_and_workers(tiny_encoder):
    workers = {"a": careful(1), "b": careful(1), "stubborn": lambda *_: "contrast"}
    table, _ = simulate(600, workers=workers)
    ballots = index_votes(table)
    features = item_features(ballots, tiny_encoder)
    by_item, by_entry = draw_maps(ballots, features, "", MapSettings())
    cued = table.items["text2"].str.startswith("After")
    light = (ballots.majority == ballots.labels.index("precedence")) & ~cued
    assert by_item["confidence"][cued].mean() > by_item["confidence"][light].mean() + 0.15
    contrast = (
        by_entry["confidence"][table.votes["label"] == "contrast"].groupby(table.votes["worker"]).mean()
    )
    assert contrast["stubborn"] > contrast["a"] + 0.3


def test_span_features_follow_the_span_and_not_the_text(tiny_encoder):
    table = simulate_spans(6)
    items = table.items.assign(
        text=table.items["text"][0], start=[0, 0, 8, 8, 8, 8], end=[3, 3, 12, 12, 12, 12]
    )
    features = item_features(index_votes(CrowdTable(items, table.votes)), tiny_encoder)
    assert (features[0] == features[1]).all()
    assert np.abs(features[0] - features[2]).mean() > 0.5


def test_the_paper_profile_trains_the_encoder_with_workers_at_its_input(tiny_encoder_folder):
    ballots = index_votes(simulate(8)[0])
    model = AnnotatorModel(FineTunedTrunk(ballots, str(tiny_encoder_folder)), ballots, 0).eval()
    inputs = []
    model.trunk.encoder.register_forward_pre_hook(lambda _, __, given: inputs.append(given), with_kwargs=True)
    model(torch.tensor([0, 1]))  # Two workers on one item.
    first, second = inputs[0]["inputs_embeds"]
    assert not torch.equal(first[0], second[0])
    assert torch.equal(first[1:], second[1:])

    weights = model.trunk.encoder.encoder.layer[0].output.dense.weight
    before = weights.detach().clone()
    train_step(model, make_optimiser(model), torch.arange(16))
    assert float((weights.detach() - before).abs().max()) == pytest.approx(1e-5, rel=0.05)


def test_a_later_map_of_spans_reads_the_tokens_of_new_texts_only(tiny_encoder, tmp_path, monkeypatch):
    encoder, later = Encoder(tiny_encoder.settings, tmp_path), index_votes(simulate_spans(12))
    item_features(index_votes(simulate_spans(10)), encoder)
    read, tokens = [], encoder.tokens
    monkeypatch.setattr(encoder, "tokens", lambda texts: read.extend(texts) or tokens(texts))
    assert (item_features(later, encoder) == item_features(later, Encoder(tiny_encoder.settings))).all()
    assert read == list(later.items["text"][10:])
