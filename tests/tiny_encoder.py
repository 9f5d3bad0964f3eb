"""A tiny encoder for unit tests: random weights, made offline, with windows of 126 tokens."""

import pytest

WORDS = """the of and to in a is that for it as was with on this by at from be are have has not but they we
he she which will would can more after before because so however then later years two week day means led
result reason why example causing leaving making despite since case said people new rain river rose fell
prices city road closed school plan failed work home"""


def make_tiny_encoder(folder, seed=0):
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from tokenizers.processors import RobertaProcessing
    from transformers import PreTrainedTokenizerFast, RobertaConfig, RobertaModel

    pieces = ByteLevelBPETokenizer()
    lines = [form for word in WORDS.split() for form in (f" {word}", word.title(), f" {word.title()}")]
    pieces.train_from_iterator(
        lines, vocab_size=1000, min_frequency=1, special_tokens=["<s>", "<pad>", "</s>"], show_progress=False
    )
    pieces.post_processor = RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer, bos_token="<s>", pad_token="<pad>", eos_token="</s>"
    )
    tokenizer.save_pretrained(folder)
    config = RobertaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=130,
    )
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = RobertaModel(config)
    with torch.no_grad():  # As in a trained model, a token's vector tells its word more than its place.
        model.embeddings.position_embeddings.weight *= 0.2
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_encoder_folder(tmp_path_factory):
    return make_tiny_encoder(tmp_path_factory.mktemp("tiny-encoder"))


@pytest.fixture(scope="session")
def tiny_encoder(tiny_encoder_folder, tmp_path_factory):
    from altlas.encoding.encoder import Encoder
    from altlas.encoding.settings import EncoderSettings

    return Encoder(EncoderSettings(name=str(tiny_encoder_folder)), tmp_path_factory.mktemp("tiny-cache"))
