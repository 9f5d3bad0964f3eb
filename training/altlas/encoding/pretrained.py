"""Loading a Hugging Face encoder by name or folder."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import torch
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging as transformers_logging

from altlas.errors import InputError

_Loaded = TypeVar("_Loaded")


class Pretrained(NamedTuple):
    model: Any
    tokenizer: Any
    depth: int
    """The layers of the whole model, before any cut."""
    fingerprint: str
    """Names the loaded weights, wherever they came from."""


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def load_pretrained(name: str, layers: int | None = None) -> Pretrained:
    """The encoder in evaluation mode, cut after `layers` layers."""
    return _fetch(name, lambda source: _load(name, layers, source))


def count_layers(name: str) -> int:
    return int(_fetch(name, lambda source: _config(name, source)).num_hidden_layers)


def _fetch(name: str, load: Callable[[dict[str, Any]], _Loaded]) -> _Loaded:
    try:
        if name.startswith(("/", ".", "~")) and not Path(name).is_dir():
            raise ValueError("There is no such folder.")
        with _quiet():
            try:  # A model that is on disk starts at once, also where the hub is out of reach.
                return load({"local_files_only": True, "trust_remote_code": False})
            except (OSError, ValueError):
                return load({"trust_remote_code": False})
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(
            f"The encoder {name!r} could not be loaded: {str(error).strip().splitlines()[0]} "
            "Check the name and that huggingface.co can be reached, or set ALTLAS_ENCODER__NAME to a "
            "folder that holds the model's config.json, weights and tokenizer."
        ) from error


def _config(name: str, source: dict[str, Any]) -> Any:
    config = AutoConfig.from_pretrained(name, **source)
    if not hasattr(config, "num_hidden_layers") or not hasattr(config, "vocab_size"):
        raise ValueError("It is not a text encoder.")
    return config


def _load(name: str, layers: int | None, source: dict[str, Any]) -> Pretrained:
    config = _config(name, source)
    depth = config.num_hidden_layers
    config.num_hidden_layers = min(layers or depth, depth)
    tokenizer = AutoTokenizer.from_pretrained(name, **source)
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("It has no tokenizer that gives offsets (tokenizer.json).")
    model, report = AutoModel.from_pretrained(
        name, config=config, dtype=torch.float32, output_loading_info=True, **source
    )
    # Missing weights are drawn at random, and a pooler is never used.
    digests = sorted(
        hashlib.sha256(weight.detach().flatten()[:: weight.numel() // 256 + 1].numpy().tobytes()).digest()
        for key, weight in model.named_parameters()
        if key not in report["missing_keys"] and not key.startswith("pooler")
    )
    if config.is_encoder_decoder:
        model = model.get_encoder()
    return Pretrained(model.eval(), tokenizer, depth, hashlib.sha256(b"".join(digests)).hexdigest()[:16])


@contextmanager
def _quiet() -> Iterator[None]:
    """Cutting a model makes transformers list every weight that is left out."""
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
