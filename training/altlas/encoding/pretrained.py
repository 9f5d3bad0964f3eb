"""Loading a Hugging Face encoder by name or folder."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import torch
from huggingface_hub import get_hf_file_metadata, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging as transformers_logging

from altlas.errors import InputError

_HUB_SECONDS = 10
_MODEL_FILES = '--include "*.json" --include "*.txt" --include "*.model" --include model.safetensors'

_log = logging.getLogger(__name__)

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
    return _fetch(name, lambda place, source: _load(place, layers, source))


def count_layers(name: str) -> int:
    return int(_fetch(name, _config).num_hidden_layers)


def _fetch(name: str, load: Callable[[str, dict[str, Any]], _Loaded]) -> _Loaded:
    folder = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises for an unknown user)
    is_folder = folder.is_dir()
    if name.startswith(("/", ".", "~")) and not is_folder:
        raise _unusable(name, "There is no such folder.")
    with _quiet():
        try:  # A model that is on disk starts at once, also where the hub is out of reach.
            return load(str(folder), {"local_files_only": True, "trust_remote_code": False})
        except (OSError, ValueError, SafetensorError) as error:
            if is_folder:
                raise _unusable(name, error) from error
            damaged = isinstance(error, SafetensorError)
        _reach_hub(name)
        _log.info("Downloading %s", name)
        try:
            return load(name, {"force_download": damaged, "trust_remote_code": False})
        except Exception as error:  # A broken download raises the errors of whichever client the hub uses.
            raise _unusable(name, error) from error


def _reach_hub(name: str) -> None:
    """One try, since a download that gets no answer tries again for minutes."""
    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=_HUB_SECONDS)
    except (HfHubHTTPError, HFValidationError):
        pass  # The download explains a wrong name, and waits for a busy hub.
    except Exception as error:
        raise InputError(
            f"The encoder {name!r} has to be downloaded, and the Hugging Face hub is out of reach "
            f"({_first_line(error)}). On a machine with a network, run\n"
            f"  hf download {name} {_MODEL_FILES} --local-dir encoder\n"
            "then copy that folder here, and set ALTLAS_ENCODER__NAME to its path."
        ) from error


def _unusable(name: str, cause: Exception | str) -> InputError:
    return InputError(
        f"The encoder {name!r} could not be loaded: {_first_line(cause)}. "
        "Check the name and that huggingface.co can be reached, or set ALTLAS_ENCODER__NAME to a "
        "folder that holds the model's config.json, weights and tokenizer."
    )


def _first_line(cause: Exception | str) -> str:
    return str(cause).strip().partition("\n")[0].rstrip(".") or type(cause).__name__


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
