from dataclasses import replace

from altlas.spans import project
from altlas.spans._sampling import rare_examples, stable_sample
from altlas.spans._validation import count_spans
from altlas.spans.model import SpanModel
from altlas.spans.project import _hold_out, retrain, self_train
from tests.made_up_spans import SIGNALS, made_up

LABELS = ["result", "precedence"]
PARAGRAPHS = made_up(150, seed=5)


def test_too_few_spans_say_so(model, tiny_encoder, quick):
    outcome = retrain(PARAGRAPHS[:6], LABELS, model, tiny_encoder, quick)
    assert (outcome.model, outcome.promoted) == (None, False)
    assert "Annotate more tasks" in outcome.message


def test_a_model_moves_to_the_projects_labels_and_conventions(model, tiny_encoder, quick):
    own = made_up(150, 6, {"which means that": "Contingency.Cause", "despite this": "Mine"})
    outcome = retrain(own, ["Contingency.Cause", "Mine", "Temporal"], model, tiny_encoder, quick)
    assert outcome.promoted
    assert outcome.metrics["f1"] > 0.9 > outcome.metrics["current_f1"]
    assert outcome.model.senses == ("Contingency.Cause", "Mine", "Temporal")
    assert model.senses == ("precedence", "result")


def test_heads_for_another_encoder_or_other_labels_are_no_start(model, tiny_encoder, quick):
    own = made_up(100, 7, {"school": "PLACE"})
    for current in (SpanModel.starter(), model):
        outcome = retrain(own, ["PLACE"], current, tiny_encoder, quick)
        assert outcome.promoted
        assert outcome.metrics["f1"] > 0.9
        assert "current_f1" not in outcome.metrics


def test_the_gate_refuses_a_worse_model(model, tiny_encoder, quick):
    control = made_up(80, seed=8)
    careless = made_up(200, 9, dict(zip(SIGNALS, ["precedence", "precedence", "result"], strict=True)))
    ids = [paragraph.id for paragraph in control]
    outcome = retrain(control + careless, LABELS, model, tiny_encoder, quick, control=ids)
    assert not outcome.promoted
    assert outcome.metrics["held_out_spans"] == count_spans(control)
    assert "current model stays" in outcome.message


def test_a_task_keeps_its_side_as_the_project_grows():
    _, early = _hold_out(PARAGRAPHS[:80], set(), 0.15)
    copies = [replace(paragraph, id=f"copy{paragraph.id}") for paragraph in PARAGRAPHS]
    training, late = _hold_out(PARAGRAPHS[::-1] + copies, set(), 0.15)
    assert early
    assert set(early) == set(late) & set(PARAGRAPHS[:80])
    assert not {one.text for one in training} & {one.text for one in late}


def test_control_tasks_are_not_trained_on_unless_they_are_most_of_the_data():
    ids = [paragraph.id for paragraph in PARAGRAPHS]
    assert not set(_hold_out(PARAGRAPHS, set(ids[:20]), 0.15)[0]) & set(PARAGRAPHS[:20])
    assert _hold_out(PARAGRAPHS, set(ids), 0.15) == _hold_out(PARAGRAPHS, set(), 0.15)


def test_self_training_must_gain_and_gives_way(model, tiny_encoder, quick):
    pool = [paragraph.text for paragraph in made_up(30, seed=10)]
    outcome = self_train(PARAGRAPHS, pool, LABELS, model, tiny_encoder, quick, lambda: False)
    assert outcome.metrics["current_f1"] == 1
    assert not outcome.promoted
    stopped = self_train(PARAGRAPHS, pool, LABELS, model, tiny_encoder, quick, lambda: True)
    assert (stopped.model, stopped.promoted) == (None, False)
    assert "no open task" in self_train(PARAGRAPHS, [], LABELS, model, tiny_encoder, quick, bool).message


def test_a_sample_is_bounded_and_only_new_paragraphs_enter_it():
    early, late = stable_sample(PARAGRAPHS[:100], 3000), stable_sample(PARAGRAPHS[::-1], 3000)
    assert 2800 < sum(len(paragraph.text) for paragraph in late) <= 3000
    assert set() < set(late) - set(early) <= set(PARAGRAPHS[100:])
    assert stable_sample(PARAGRAPHS, 10**6) == PARAGRAPHS


def test_the_scarcest_sense_is_added_to_a_sample_first():
    scarce = [paragraph for paragraph in made_up(4, 11, {"despite this": "Mine"}) if paragraph.spans]
    room = sum(len(paragraph.text) for paragraph in scarce)
    assert set(rare_examples(PARAGRAPHS + scarce, PARAGRAPHS[:50], room)) == set(scarce)


def test_a_large_project_is_learnt_from_a_bounded_sample(model, tiny_encoder, quick, monkeypatch):
    for name, characters in {"_TRAINING_TEXT": 5000, "_RARE_TEXT": 500, "_HELD_OUT_TEXT": 1500}.items():
        monkeypatch.setattr(project, name, characters)
    read, tokens = set(), tiny_encoder.tokens

    def watched(texts, **options):
        return tokens((read.add(text) or text for text in texts), **options)

    monkeypatch.setattr(tiny_encoder, "tokens", watched)
    paragraphs = made_up(2000, seed=12)
    curated = {paragraph.id: paragraph.text for paragraph in _hold_out(paragraphs, set(), 0.15)[0][:10]}
    outcome = retrain(paragraphs, LABELS, model, tiny_encoder, quick, curated=curated)
    assert read >= set(curated.values())
    assert 6000 < sum(map(len, read - set(curated.values()))) <= 7000
    assert outcome.metrics["f1"] > 0.9
    assert ", a sample of 1" in outcome.message
