import json
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from altlas.cartography.ballots import index_votes
from altlas.cartography.cues import audit_cues
from altlas.cartography.wording import cue_candidates
from altlas.corpus.records import CrowdTable, Span
from altlas.corpus.span_votes import SpanTask, span_table
from altlas.encoding.encoder import Encoder
from altlas.encoding.settings import EncoderSettings
from altlas.errors import InputError
from altlas.review.ordering import _examples, ranker
from altlas.review.ordering.ranker import Ranker
from altlas.review.ordering.settings import OrderSettings, StrategyName
from altlas.spans.model import Tagging
from tests.tiny_encoder import make_tiny_encoder

every_strategy = pytest.mark.parametrize("strategy", get_args(StrategyName))

TOPICS = {
    "weather": ["rain", "river", "rose", "fell"],
    "town": ["city", "road", "closed", "school"],
    "money": ["prices", "plan", "failed", "work"],
}
WEATHER, TOWN, MONEY = (" ".join(words * 2) for words in TOPICS.values())
MIXED = " ".join(TOPICS["weather"] + TOPICS["town"])


def tasks(*texts, text2=""):
    return pd.DataFrame({"item": [f"t{n}" for n in range(len(texts))], "text": texts, "text2": text2})


def crowd(texts, labels, text2=""):
    items = tasks(*texts, text2=text2)
    return CrowdTable(items, pd.DataFrame({"item": items["item"], "worker": "", "label": labels}))


def about(topic, count):
    rng = np.random.default_rng(len(topic) + count)
    return [" ".join(rng.choice(TOPICS[topic], 8)) for _ in range(count)]


def topics(**counts):
    texts = [text for topic, count in counts.items() for text in about(topic, count)]
    return crowd(texts, np.repeat(list(counts), list(counts.values())))


def half_learnable():
    """Texts about the weather have their label, and the others one of many at random."""
    noise = np.random.default_rng(0).choice(list("abcdefgh"), 60)
    return crowd(about("weather", 60) + about("town", 60), ["weather"] * 60 + list(noise))


def marked(*phrases):
    answers = [(text, {"w": [Span(0, len(text), sense)]}) for text, sense in phrases]
    return span_table(SpanTask(f"s{n}", *answer) for n, answer in enumerate(answers))


def tagging(text, sense="result", score=0.5, uncertainty=0.5, disagreement=0.5):
    return Tagging((), uncertainty, disagreement, (Span(0, len(text), sense, score),))


def fit(table, encoder, strategy=None, *, spans=False, cues=None, seed=0):
    return Ranker.fit(table, encoder, OrderSettings(strategy=strategy, seed=seed), spans=spans, cues=cues)


def cues_of(table):
    ballots = index_votes(table)
    return audit_cues(ballots, cue_candidates(ballots), 0).cues


@pytest.mark.parametrize("strategy", ["uncertainty", "disagreement"])
def test_a_task_between_two_labels_goes_before_clear_ones(tiny_encoder, strategy):
    fitted = fit(topics(weather=40, town=40), tiny_encoder, strategy)
    assert fitted.priorities(tasks(WEATHER, MIXED, TOWN), tiny_encoder).argmax() == 1


def test_rare_label_seeks_the_label_with_few_examples(tiny_encoder):
    fitted = fit(topics(weather=60, town=25, money=4), tiny_encoder, "rare-label")
    weather, town, money = fitted.priorities(tasks(WEATHER, TOWN, MONEY), tiny_encoder)
    assert weather < town < money


def test_cartography_seeks_the_edge_of_what_is_learnable(tiny_encoder):
    fitted = fit(half_learnable(), tiny_encoder, "cartography")
    assert fitted.priorities(tasks(WEATHER, MIXED, TOWN), tiny_encoder).argmax() == 1


def test_random_follows_the_seed_and_not_the_labels(tiny_encoder):
    pool = tasks(*about("town", 200))
    first = fit(None, tiny_encoder, "random").priorities(pool, tiny_encoder)
    assert 0.4 < first.mean() < 0.6
    assert (
        fit(topics(town=9, money=9), tiny_encoder, "random").priorities(pool, tiny_encoder) == first
    ).all()
    other = fit(None, tiny_encoder, "random", seed=1).priorities(pool, tiny_encoder)
    assert abs(np.corrcoef(first, other)[0, 1]) < 0.2


@every_strategy
@pytest.mark.parametrize("spans", [False, True])
def test_a_saved_ranker_gives_any_slice_the_same_priorities(
    tiny_encoder, tmp_path, monkeypatch, strategy, spans
):
    table = half_learnable()
    if spans:
        table = marked(*zip(table.items["text"], table.votes["label"], strict=True))
    pool = tasks(WEATHER, MIXED, TOWN, MONEY, "then")
    tagged = [tagging(text, "weather", n / 9, n / 9, n / 9) for n, text in enumerate(pool["text"], 1)]
    fitted = fit(table, tiny_encoder, strategy, spans=spans)
    whole = fitted.priorities(pool, tiny_encoder, tagged if spans else None)
    assert len(set(whole)) == len(pool)
    assert ((whole >= 0) & (whole <= 1)).all()

    fitted.save(tmp_path)
    monkeypatch.setattr(ranker, "_SLICE", 2)
    part = Ranker.load(tmp_path).priorities(pool[2:], tiny_encoder, tagged[2:] if spans else None)
    assert part == pytest.approx(whole[2:])
    again = fit(table, tiny_encoder, strategy, spans=spans)
    assert again.priorities(pool, tiny_encoder, tagged if spans else None) == pytest.approx(whole)


@every_strategy
@pytest.mark.parametrize(
    "table",
    [
        None,
        CrowdTable(tasks(WEATHER), crowd([WEATHER], ["a"]).votes[:0]),
        crowd([WEATHER, TOWN], ["a", "a"]),
        crowd([WEATHER, TOWN], ["b", "a;c"]),
        crowd([WEATHER, WEATHER], ["a", "b"]),
        crowd(about("town", 30), [f"label {n}" for n in range(30)]),
    ],
    ids=["no table", "no votes", "one label", "a shared vote", "one text", "a label each"],
)
@pytest.mark.filterwarnings("error")
def test_scant_labels_still_give_an_order_with_blank_tasks_last(tiny_encoder, strategy, table):
    fitted = fit(table, tiny_encoder, strategy)
    *real, blank = fitted.priorities(tasks(WEATHER, MONEY, " "), tiny_encoder)
    assert all(0 <= priority <= 1 for priority in real)
    assert blank == 0
    assert fitted.priorities(tasks(WEATHER)[:0], tiny_encoder).shape == (0,)


@pytest.mark.parametrize("table", [None, span_table([])])
def test_without_a_span_model_full_paragraphs_go_before_headlines(tiny_encoder, table):
    fitted = fit(table, tiny_encoder, spans=True)
    headline, short, full = fitted.priorities(tasks("Rain", WEATHER * 6, WEATHER * 20), tiny_encoder)
    assert headline < short < full


@pytest.mark.parametrize(
    ("strategy", "first"), [("uncertainty", 0), ("disagreement", 1), ("rare-label", 2), ("cartography", 0)]
)
def test_span_strategies_read_the_taggings(tiny_encoder, strategy, first):
    table = marked(*[("led to", "Result")] * 30, ("the reason", "Reason"))
    tagged = [
        tagging(TOWN, uncertainty=0.9),
        tagging(TOWN, disagreement=0.9),
        tagging(TOWN, sense="reason"),
        Tagging((), 0, 0),
    ]
    # Cartography has no labels here, and so falls back on uncertainty.
    fitted = fit(None if strategy == "cartography" else table, tiny_encoder, strategy, spans=True)
    priorities = fitted.priorities(tasks(*[TOWN] * 4), tiny_encoder, tagged)
    assert (priorities.argmax(), priorities.argmin()) == (first, 3)


@every_strategy
def test_paragraphs_without_any_candidate_are_ordered_by_length(tiny_encoder, strategy):
    table = half_learnable()
    table = marked(*zip(table.items["text"], table.votes["label"], strict=True))
    fitted = fit(table, tiny_encoder, strategy, spans=True)
    short, long = fitted.priorities(tasks(TOWN, TOWN * 20), tiny_encoder, [Tagging((), 0, 0)] * 2)
    assert short < long or strategy == "random"


@every_strategy
def test_a_cue_that_the_maps_found_turns_its_tasks_down(tiny_encoder, strategy):
    seconds = [f"Because {text}" for text in about("town", 40)] + about("town", 41)
    table = crowd(about("weather", 81), ["reason"] * 40 + ["other"] * 41, text2=seconds)
    pool = tasks(WEATHER, WEATHER, text2=[f"Because {TOWN}", f"Then {TOWN}"])
    cues = cues_of(table).query("cue == 'sep because'")
    plain, told = (
        fit(table, tiny_encoder, strategy, cues=c).priorities(pool, tiny_encoder) for c in (None, cues)
    )
    assert 0 < told[0] < plain[0] / 10
    assert told[1] == plain[1]


def test_a_paragraph_is_turned_down_only_if_all_its_likely_spans_are_easy(tiny_encoder):
    table = marked(*[("Led  to", "result")] * 30, *[(text, "reason") for text in about("town", 30)])
    text = "led to rain"
    easy, new = Span(0, 6, "result", 0.6), Span(7, 11, "result", 0.6)
    tagged = [Tagging((), 0.8, 0, candidates) for candidates in ((easy,), (easy, new))]
    fitted = fit(table, tiny_encoder, spans=True, cues=cues_of(table))
    only_easy, also_new = fitted.priorities(tasks(text, text), tiny_encoder, tagged)
    assert only_easy < 0.1 < 0.5 < also_new


def test_a_cue_for_a_label_that_still_lacks_examples_is_not_turned_down(tiny_encoder):
    cues = pd.DataFrame({"cue": ["rain"], "share": 1.0, "with_label": 6, "items": 6})
    told, plain = (
        fit(None, tiny_encoder, cues=c).priorities(tasks(WEATHER), tiny_encoder) for c in (cues, None)
    )
    assert told == plain


def test_a_large_project_is_thinned_without_losing_its_rare_labels(tiny_encoder, monkeypatch):
    monkeypatch.setattr(_examples, "MAX_EXAMPLES", 23)
    examples = _examples.Examples(index_votes(topics(money=3, town=40, weather=90)), tiny_encoder, 0)
    assert np.bincount(examples.labels).tolist() == [3, 10, 10]


def test_with_another_encoder_the_order_starts_over(tiny_encoder, tmp_path):
    other, pool = Encoder(EncoderSettings(name=str(make_tiny_encoder(tmp_path, seed=1)))), tasks(TOWN, MIXED)
    stale = fit(topics(weather=9, town=9), tiny_encoder).priorities(pool, other)
    assert (stale == fit(None, other).priorities(pool, other)).all()


def test_each_task_needs_its_tagging(tiny_encoder):
    with pytest.raises(ValueError, match="2 tasks and 1 taggings"):
        fit(None, tiny_encoder, spans=True).priorities(tasks(TOWN, TOWN), tiny_encoder, [tagging(TOWN)])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("ranker.json", json.dumps({"format": 2, "strategy": "unheard-of"}), "newer altlas"),
        ("ranker.json", "{", "damaged"),
        ("ranker.safetensors", "cut short", "damaged"),
    ],
)
def test_a_newer_or_damaged_folder_is_refused(tiny_encoder, tmp_path, name, content, cause):
    fit(None, tiny_encoder).save(tmp_path)
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        Ranker.load(tmp_path)


def test_weights_that_are_not_numbers_are_refused(tiny_encoder, tmp_path):
    fit(topics(weather=5, town=5), tiny_encoder).save(tmp_path)
    weights = tmp_path / "ranker.safetensors"
    weights.write_bytes(weights.read_bytes()[:-8] + b"\xff" * 8)
    with pytest.raises(InputError, match="damaged"):
        Ranker.load(tmp_path)
