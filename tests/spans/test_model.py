import json
from dataclasses import replace
from itertools import count, islice, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from altlas.corpus.records import Paragraph, Span
from altlas.encoding.encoder import Encoder
from altlas.encoding.settings import EncoderSettings
from altlas.errors import InputError
from altlas.spans._self_training import choose_pool, confident
from altlas.spans._validation import validate
from altlas.spans.matching import score
from altlas.spans.model import SpanModel
from altlas.spans.settings import SpanSettings
from altlas.spans.training import paper_encoder, train
from tests.made_up_spans import SIGNALS, made_up

UNSEEN = made_up(80, seed=1)
TEXTS = [paragraph.text for paragraph in UNSEEN]


def test_it_learns_spans_and_senses(model, tiny_encoder, quick):
    scores = validate(model, UNSEEN, tiny_encoder, quick).scores
    assert scores.f1 > 0.95
    assert scores.sense_accuracy > 0.95


def test_a_long_text_has_each_span_once(model, tiny_encoder, quick):
    text, spans = "", []
    for paragraph in made_up(250, seed=2):
        spans += [replace(s, start=s.start + len(text), end=s.end + len(text)) for s in paragraph.spans]
        text += paragraph.text + " "
    (tagging,) = model.tag([text], tiny_encoder, quick)
    assert score([Paragraph("long", text, tuple(spans))], [tagging.spans]).f1 > 0.95


@given(st.lists(st.text(max_size=8) | st.sampled_from([f" {phrase} " for phrase in SIGNALS])).map("".join))
def test_any_text_gives_sound_spans_whatever_its_company(model, tiny_encoder, quick, text):
    (alone,) = model.tag([text], tiny_encoder, quick)
    _, among, _ = model.tag(["causing", text, "which means"], tiny_encoder, quick)
    assert [s.score for s in among.spans] == pytest.approx([s.score for s in alone.spans], abs=1e-4)
    assert set(alone.spans) <= set(alone.candidates)
    assert all(left.end <= right.start for left, right in pairwise(alone.candidates))
    assert all(text[s.start : s.end] == text[s.start : s.end].strip() != "" for s in alone.candidates)
    assert 0 <= alone.uncertainty <= 1
    assert 0 <= alone.disagreement <= 1


def test_a_saved_model_is_the_same_model(model, tiny_encoder, quick, tmp_path):
    model.save(tmp_path)
    loaded = SpanModel.load(tmp_path)
    assert list(loaded.tag(TEXTS, tiny_encoder, quick)) == list(model.tag(TEXTS, tiny_encoder, quick))


def test_bad_folders_are_named(model, tmp_path):
    with pytest.raises(InputError, match="holds no span model"):
        SpanModel.load(tmp_path)
    model.save(tmp_path)
    weights = tmp_path / "spans.safetensors"
    for content in (weights.read_bytes()[:-64] + b"\xff" * 64, b"cut"):
        weights.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            SpanModel.load(tmp_path)
    (tmp_path / "spans.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="newer altlas"):
        SpanModel.load(tmp_path)


def test_another_encoder_is_refused(tiny_encoder, quick):
    with pytest.raises(InputError, match="FacebookAI/roberta-base"):
        SpanModel.starter().tag([], tiny_encoder, quick)


def test_the_starter_heads_find_altlexes_and_leave_connectives():
    text = "The mill shut in May. That is why the town emptied. However, some stayed because rents were low."
    (tagging,) = SpanModel.starter().tag([text], Encoder(EncoderSettings()), SpanSettings())
    assert [(text[s.start : s.end], s.sense) for s in tagging.spans] == [("That is why", "result")]


def test_the_seed_decides_the_model(tiny_encoder):
    def tagged(seed):
        settings = SpanSettings(taggers=1, epochs=2, seed=seed)
        return list(train(made_up(30), tiny_encoder, settings).tag(TEXTS, tiny_encoder, settings))

    assert tagged(1) == tagged(1) != tagged(2)


def test_one_paragraph_is_enough_to_train(tiny_encoder, quick):
    paragraph = Paragraph("1", "The river rose causing a flood", (Span(15, 22, "X"),))
    one = train([paragraph, Paragraph("2", "")], tiny_encoder, quick)
    assert validate(one, [paragraph], tiny_encoder, quick).average_precision == 1


@pytest.mark.parametrize("spans", [(), (Span(1, 2, "X"),)])
def test_nothing_to_learn_is_refused(tiny_encoder, quick, spans):
    with pytest.raises(InputError, match="nothing to learn"):
        train([Paragraph("1", "a b", spans)], tiny_encoder, quick)


def test_negatives_teach_only_their_spans(tiny_encoder, quick):
    negatives = [replace(one, spans=(Span(0, 3, ""),)) for one in made_up(300, seed=3)]
    taught = train(made_up(100), tiny_encoder, quick, negatives=negatives)
    assert validate(taught, UNSEEN, tiny_encoder, quick).scores.recall > 0.9


def test_self_training_uses_only_confident_unlabelled_texts(tiny_encoder, quick, caplog):
    sure, doubtful = Span(0, 1, "X", 0.9), Span(2, 3, "X", 0.5)
    guesses = [Paragraph("", "a b", (sure,)), Paragraph("", "c d", (sure, doubtful))]
    assert confident(guesses, 0.6) == guesses[:1]
    assert confident(guesses, 0.5, characters=5) == guesses[:1]
    assert choose_pool(["a b", " ", "new", "new"], guesses, quick) == ["new"]

    caplog.set_level("INFO", "altlas")
    pool = [paragraph.text for paragraph in made_up(40, seed=4)]
    train(made_up(100), tiny_encoder, quick.model_copy(update={"taggers": 1}), dev=UNSEEN, unlabelled=pool)
    (final,) = (record for record in caplog.records if "final phase" in record.message)
    assert final.args[0] == pytest.approx(sum(bool(one.spans) for one in made_up(40, seed=4)), abs=3)
    assert "with self-training and" in caplog.text


def test_the_paper_profile_trains_the_last_two_layers(tiny_encoder, tmp_path):
    settings = SpanSettings(profile="paper", taggers=1, epochs=2)
    with pytest.raises(InputError, match="ALTLAS_ENCODER__LAYERS"):
        train(made_up(20), tiny_encoder, settings)
    encoder = Encoder(paper_encoder(tiny_encoder.settings))
    deep = train([*made_up(20), Paragraph("empty", "")], encoder, settings)
    deep.save(tmp_path)
    loaded = SpanModel.load(tmp_path)
    assert loaded.encoder_settings(EncoderSettings()) == encoder.settings
    texts = ["", "rain " * 700, *TEXTS[:5]]
    assert list(loaded.tag(texts, encoder, settings)) == list(deep.tag(texts, encoder, settings))


def test_tagging_reads_an_endless_pool_in_bounded_batches(model, tiny_encoder, quick):
    numbers = count()
    taggings = model.tag((f"Rain {number} fell causing floods" for number in numbers), tiny_encoder, quick)
    assert len(list(islice(taggings, 100))) == 100
    assert next(numbers) < 150
