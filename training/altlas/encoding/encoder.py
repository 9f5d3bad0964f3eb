"""The frozen part of the encoder, run once for each distinct text."""

import hashlib
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import numpy.typing as npt
import torch

from altlas.corpus.records import MAX_TEXT_LENGTH
from altlas.encoding import _int8
from altlas.encoding._cache import Arrays, Cache, Worth
from altlas.encoding.pretrained import best_device, load_pretrained
from altlas.encoding.settings import EncoderSettings
from altlas.encoding.windows import windows
from altlas.errors import InputError

logger = logging.getLogger(__name__)

_FEATURES_VERSION = 1  # Raise it when the same settings give other vectors, so that cached ones lapse.
_MAX_WINDOW = 512
_GROUP_TEXTS = 16
_GROUP_CHARACTERS = 16_000
_OPENING_TOKENS = 3
_PROGRESS_SECONDS = 15


@dataclass(frozen=True)
class Encoded:
    """The tokens of one text, without special ones."""

    offsets: npt.NDArray[np.int32]
    """(tokens, 2): start and end in code points."""
    vectors: npt.NDArray[np.float16]
    """(tokens, width)"""
    midway: npt.NDArray[np.float16]
    """(tokens, width): the vectors after half of the layers that run."""
    frame: npt.NDArray[np.float16]
    """(special tokens, width): what the later layers of the encoder would attend to beside the text."""


class Encoder:
    """Safe across threads. A text's vectors never depend on the texts that it is encoded with."""

    def __init__(self, settings: EncoderSettings, cache: Path | None = None) -> None:
        model, tokenizer, depth, fingerprint = load_pretrained(settings.name, settings.layers)
        self.settings = settings
        self.cache_folder = cache
        self.width: int = model.config.hidden_size
        self.depth = depth
        """The layers of the whole model, of which at most `settings.layers` run."""
        self.fingerprint = fingerprint
        """Equal for encoders with the same weights and cut, whatever their name or folder."""

        self._tokenizer = tokenizer.backend_tokenizer
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # A "<s>" in a text is text.
        probe = self._tokenizer.encode(_int8.PROBE)
        special = probe.special_tokens_mask
        self._opening: list[int] = probe.ids[: special.index(0)]
        self._closing: list[int] = probe.ids[len(special) - special[::-1].index(0) :]
        positions = getattr(model.config, "max_position_embeddings", 0)
        # RoBERTa's positions start at 2. Some models have no limit, and say so with -1 or not at all.
        longest = min(
            _MAX_WINDOW, tokenizer.model_max_length, positions - 2 if positions > 0 else _MAX_WINDOW
        )
        self._window: int = longest - len(self._opening) - len(self._closing)

        if settings.threads:
            torch.set_num_threads(settings.threads)
        threads = settings.threads or torch.get_num_threads()
        self._int8 = int8 = settings.int8 and best_device().type == "cpu" and _int8.supports(model.config)
        self._trunk = _int8.Int8Trunk(model, probe.ids[:longest], threads) if int8 else _torch_trunk(model)
        # One thread to a text is faster than all threads on each, and needs no padding.
        self._parallel_texts = threads if int8 else 1
        self._cache = Cache(cache, int(settings.cache_gigabytes * 1e9))
        self._key_prefix = f"{_FEATURES_VERSION} {fingerprint} {int8} {self._window}"

    def tokens(self, texts: Iterable[str], keep: bool = True, *, labelled: bool = False) -> Iterator[Encoded]:
        """Each text's token vectors, in order.

        Without `keep`, only pooled vectors are cached. A full cache drops `labelled` texts last.
        """
        worth = Worth.LABELLED_TOKENS if labelled else Worth.TOKENS
        for arrays in self._stream(texts, "token", worth, keep):
            yield Encoded(**arrays)

    def pooled(self, texts: Iterable[str]) -> npt.NDArray[np.float32]:
        """(texts, 2, width): the mean of all tokens, and of the first three. Zeros for an empty text."""
        rows = [arrays["pooled"] for arrays in self._stream(texts, "pooled", Worth.POOLED, keep=False)]
        return np.array(rows, dtype=np.float32).reshape(len(rows), 2, self.width)

    def _recall(self, name: str) -> Arrays | None:
        """What `_remember` stored under this name, if the cache still has it."""
        return self._cache.get(self._key("derived", name), Worth.POOLED)

    def _remember(self, derived: dict[str, Arrays]) -> None:
        """Caches small arrays made from token vectors, so that they outlast those."""
        self._cache.put({self._key("derived", name): (Worth.POOLED, one) for name, one in derived.items()})

    def _stream(self, texts: Iterable[str], kind: str, worth: Worth, keep: bool) -> Iterator[Arrays]:
        reported, done = time.monotonic(), 0
        for group in in_groups(texts):
            found = {text: self._cache.get(self._key(kind, text), worth) for text in group}
            fresh = self._encode_all([text for text, arrays in found.items() if arrays is None])
            self._store(fresh, worth if keep else None)
            yield from (found[text] or fresh[text][kind] for text in group)
            done += len(group)
            if fresh and time.monotonic() - reported > _PROGRESS_SECONDS:
                logger.info("Encoded %d more texts", done)
                reported, done = time.monotonic(), 0

    def _store(self, fresh: dict[str, dict[str, Arrays]], token_worth: Worth | None) -> None:
        """Without a worth for them, token vectors are left out."""
        entries = {self._key("pooled", text): (Worth.POOLED, new["pooled"]) for text, new in fresh.items()}
        if token_worth is not None:
            entries |= {self._key("token", text): (token_worth, new["token"]) for text, new in fresh.items()}
        self._cache.put(entries)

    def _key(self, kind: str, text: str) -> bytes:
        return hashlib.sha256(f"{self._key_prefix} {kind} {text}".encode(errors="surrogatepass")).digest()

    def _encode_all(self, texts: list[str]) -> dict[str, dict[str, Arrays]]:
        if len(texts) < 2:
            return {text: self._encode(text) for text in texts}
        texts = sorted(texts, key=len, reverse=True)  # So that the threads end together.
        with ThreadPoolExecutor(self._parallel_texts) as pool:
            return dict(zip(texts, pool.map(self._encode, texts), strict=True))

    def _encode(self, text: str) -> dict[str, Arrays]:
        # The tokenizer refuses a lone surrogate; "?" takes its place, so that offsets hold.
        tokens = self._tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False)
        ids, first = tokens.ids, len(self._opening)
        midway, vectors = both = np.empty((2, len(ids), self.width), np.float16)
        frame = np.zeros((first + len(self._closing), self.width), np.float16)
        for read, kept in windows(len(ids), self._window):
            states = self._trunk([*self._opening, *ids[read], *self._closing]).clip(-6e4, 6e4)
            both[:, read][:, kept] = states[:, first:][:, kept]
            frame[:] = np.delete(states[1], slice(first, first + len(ids[read])), axis=0)
        pooled = np.zeros((2, self.width), np.float16)
        if ids:
            pooled[:] = [part.mean(0, dtype=np.float32) for part in (vectors, vectors[:_OPENING_TOKENS])]
        offsets = np.array(tokens.offsets, np.int32).reshape(-1, 2)
        return {
            "token": {"offsets": offsets, "vectors": vectors, "midway": midway, "frame": frame},
            "pooled": {"pooled": pooled},
        }


def _torch_trunk(model: torch.nn.Module) -> Callable[[list[int]], npt.NDArray[np.float32]]:
    device = best_device()
    model.to(device)

    def run(ids: list[int]) -> npt.NDArray[np.float32]:
        with torch.inference_mode():
            states = model(
                input_ids=torch.tensor([ids], device=device), output_hidden_states=True
            ).hidden_states
        return np.asarray(torch.cat([states[(len(states) - 1) // 2], states[-1]]).cpu().numpy())

    return run


def in_groups(texts: Iterable[str]) -> Iterator[list[str]]:
    """Groups small enough that memory is bounded and the first result comes soon."""
    remaining = iter(texts)
    while True:
        group, characters = [], 0
        for text in islice(remaining, _GROUP_TEXTS):
            if len(text) > MAX_TEXT_LENGTH:
                raise InputError(
                    f"A text has {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}. Split it."
                )
            group.append(text)
            characters += len(text)
            if characters >= _GROUP_CHARACTERS:
                break
        if not group:
            return
        yield group
