import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest
import torch
import transformers

from altlas.corpus.records import MAX_TEXT_LENGTH
from altlas.encoding.encoder import Encoder
from altlas.encoding.settings import EncoderSettings
from altlas.errors import InputError
from tests.tiny_encoder import make_tiny_encoder

TEXTS = ["The river rose, causing a flood.", "", "Two years later  😀 it\r\nfell <s> \ud83d.", "rain " * 400]


def encoder_on(folder, cache=None, **settings):
    return Encoder(EncoderSettings(name=str(folder), **settings), cache)


def vectors(encoder, text):
    return next(encoder.tokens([text])).vectors.astype(np.float32)


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 0.004), (True, 0.02)])
def test_vectors_are_the_hidden_states_at_the_cut(tiny_encoder_folder, int8, tolerance):
    model = transformers.AutoModel.from_pretrained(tiny_encoder_folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder_folder)
    with torch.no_grad():
        states = model(**tokenizer(TEXTS[0], return_tensors="pt"), output_hidden_states=True).hidden_states
    encoded = next(encoder_on(tiny_encoder_folder, layers=2, int8=int8).tokens(TEXTS))
    np.testing.assert_allclose(encoded.vectors, states[2][0, 1:-1], atol=tolerance)
    np.testing.assert_allclose(encoded.midway, states[1][0, 1:-1], atol=tolerance)
    np.testing.assert_allclose(encoded.frame, states[2][0, [0, -1]], atol=tolerance)


def test_int8_keeps_the_features_of_the_real_encoder():
    text = "Prices fell sharply in June. That is why the mill closed, leaving 200 people without work."
    rounded, exact = (vectors(Encoder(EncoderSettings(int8=int8)), text) for int8 in (True, False))
    rounded, exact = (torch.tensor((one - exact.mean(0)) / exact.std(0)) for one in (rounded, exact))
    assert torch.cosine_similarity(rounded, exact).min() > 0.97


def test_a_text_does_not_depend_on_its_company_or_thread(tiny_encoder_folder):
    encoder = encoder_on(tiny_encoder_folder)
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda text: vectors(encoder, text), TEXTS * 5))
    for together, single in zip(encoder.tokens(TEXTS * 5), alone, strict=True):
        np.testing.assert_array_equal(together.vectors, single)


def test_offsets_are_code_points_and_cover_any_length(tiny_encoder):
    for text, encoded in zip(TEXTS, tiny_encoder.tokens(TEXTS), strict=True):
        covered = {place for start, end in encoded.offsets for place in range(start, end)}
        assert {place for place, character in enumerate(text) if not character.isspace()} <= covered
        assert max(covered, default=-1) < len(text)
        assert encoded.vectors.shape == (len(encoded.offsets), tiny_encoder.width)


def test_pooled_vectors_are_means(tiny_encoder):
    full, empty = tiny_encoder.pooled(TEXTS[:2])
    tokens = vectors(tiny_encoder, TEXTS[0])
    np.testing.assert_allclose(full, [tokens.mean(0), tokens[:3].mean(0)], atol=0.002)
    assert not empty.any()
    assert tiny_encoder.pooled([]).shape == (0, 2, tiny_encoder.width)


def test_the_cache_serves_a_later_encoder_but_not_another_cut(tiny_encoder_folder, tmp_path):
    first = encoder_on(tiny_encoder_folder, tmp_path)
    expected = vectors(first, "kept")
    list(first.tokens(["passing"], keep=False))
    later = encoder_on(tiny_encoder_folder, tmp_path)
    trunk, runs = later._trunk, []
    later._trunk = lambda ids: runs.append(ids) or trunk(ids)
    np.testing.assert_array_equal(vectors(later, "kept"), expected)
    later.pooled(["kept", "passing"])
    assert not runs
    vectors(later, "passing")
    assert len(runs) == 1
    assert (vectors(encoder_on(tiny_encoder_folder, tmp_path, layers=1), "kept") != expected).any()


def test_the_fingerprint_follows_the_weights(tiny_encoder, tiny_encoder_folder, tmp_path):
    assert (
        encoder_on(shutil.copytree(tiny_encoder_folder, tmp_path / "a")).fingerprint
        == tiny_encoder.fingerprint
    )
    assert encoder_on(make_tiny_encoder(tmp_path / "b", seed=1)).fingerprint != tiny_encoder.fingerprint


def test_texts_stream(tiny_encoder):
    numbers = count()
    next(tiny_encoder.tokens(map(str, numbers)))
    assert next(numbers) < 100


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        ("bert", {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}),
        ("distilbert", {"dim": 16, "n_layers": 3, "n_heads": 2}),
        ("deberta-v2", {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}),
        (
            "modernbert",
            {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "pad_token_id": 1},
        ),
        ("t5", {"d_model": 16, "num_layers": 3, "num_heads": 2}),
    ],
)
def test_other_architectures_work(tiny_encoder_folder, tmp_path, kind, shape):
    folder = shutil.copytree(tiny_encoder_folder, tmp_path / kind)
    config = transformers.AutoConfig.for_model(kind, vocab_size=1000, **shape)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    first, second = (encoder_on(folder, layers=2) for _ in range(2))
    assert first.fingerprint == second.fingerprint
    assert np.isfinite(vectors(first, " rain" * 600)).all()
    np.testing.assert_array_equal(vectors(first, TEXTS[0]), vectors(second, TEXTS[0]))


@pytest.mark.parametrize("lost", ["config.json", "model.safetensors", "tokenizer*"])
def test_an_incomplete_folder_says_what_is_needed(tiny_encoder_folder, tmp_path, lost):
    folder = shutil.copytree(tiny_encoder_folder, tmp_path / "mine", ignore=shutil.ignore_patterns(lost))
    with pytest.raises(InputError, match=r"mine.*ALTLAS_ENCODER__NAME"):
        encoder_on(folder)


def test_a_missing_folder_is_not_taken_for_a_name(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        encoder_on(tmp_path / "nowhere")


def test_a_text_past_the_limit_is_refused(tiny_encoder):
    with pytest.raises(InputError, match="limit is 200,000"):
        tiny_encoder.pooled(["a" * (MAX_TEXT_LENGTH + 1)])


def test_onnx_runtime_cannot_start_before_its_telemetry_is_off(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    script = "import os, sys, altlas.encoding as _; print(os.environ['ORT_DISABLE_TELEMETRY'], *sys.modules)"
    setting, *modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert setting == "1"
    assert "onnxruntime" not in modules
