"""Encoding on a cluster. It fills the local cache, so the work that follows is the same as without one."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from altlas.cartography.ballots import are_spans
from altlas.cluster.pool import Pool
from altlas.corpus.records import CrowdTable, Paragraph
from altlas.encoding._cache import Arrays, Worth
from altlas.encoding.encoder import Encoder, in_groups
from altlas.encoding.settings import EncoderSettings
from altlas.errors import InputError
from altlas.spans._self_training import choose_pool
from altlas.spans.settings import SpanSettings

logger = logging.getLogger(__name__)


def encode_for_training(
    pool: Pool,
    encoder: Encoder,
    labelled: Sequence[Paragraph],
    unlabelled: Sequence[str],
    settings: SpanSettings,
) -> None:
    worths = dict.fromkeys((paragraph.text for paragraph in labelled), Worth.LABELLED_TOKENS)
    _fill_cache(
        pool, encoder, worths | dict.fromkeys(choose_pool(unlabelled, labelled, settings), Worth.TOKENS)
    )


def encode_for_map(pool: Pool, encoder: Encoder, table: CrowdTable) -> None:
    items = table.items[table.items["item"].isin(table.votes["item"])]
    if are_spans(items):
        _fill_cache(pool, encoder, dict.fromkeys(items["text"], Worth.TOKENS))
    else:
        _fill_cache(pool, encoder, dict.fromkeys(filter(None, [*items["text"], *items["text2"]])))


def node_settings(settings: EncoderSettings, pool: Pool) -> EncoderSettings:
    """A folder's whole path, since nodes start elsewhere."""
    name = str(Path(settings.name).absolute()) if Path(settings.name).is_dir() else settings.name
    return settings.model_copy(update={"name": name, "threads": pool.threads})


def _fill_cache(pool: Pool, encoder: Encoder, worths: Mapping[str, Worth | None]) -> None:
    """`worths` gives the worth of each text's token vectors, or None where only pooled ones are wanted."""
    room = encoder.settings.cache_gigabytes * 1e9
    if not room:
        raise InputError("--ray fills the cache, which is off. Set ALTLAS_ENCODER__CACHE_GIGABYTES above 0.")
    kind = "pooled" if None in worths.values() else "token"

    def lacking() -> list[str]:
        return [text for text in worths if not encoder._cache.has(encoder._key(kind, text))]

    wanted = lacking()
    logger.info("The cache lacks %d of %d texts", len(wanted), len(worths))
    # A driver with a GPU does without int8, and so must its nodes.
    settings = node_settings(encoder.settings, pool).model_copy(update={"int8": encoder._int8})
    start = partial(_start, settings, encoder._key_prefix, {kind, "pooled"})
    for fresh in pool.run(start, list(in_groups(wanted))):
        room -= sum(array.nbytes for new in fresh.values() for array in new[kind].values())
        if room < 0:  # More would push out the first.
            break
        for worth in {worths[text] for text in fresh}:
            encoder._store({text: new for text, new in fresh.items() if worths[text] == worth}, worth)
    if left := lacking():
        logger.warning(
            "The cache could not keep %d texts, so this machine encodes them. "
            "Raise ALTLAS_ENCODER__CACHE_GIGABYTES, or free some disk space.",
            len(left),
        )


def _start(
    settings: EncoderSettings, key_prefix: str, kinds: set[str]
) -> Callable[[list[str]], dict[str, dict[str, Arrays]]]:
    encoder = Encoder(settings)
    if encoder._key_prefix != key_prefix:
        raise InputError(
            f"The encoder {settings.name!r} differs from the one where altlas was started. "
            "Give each node the same weights and the same version of altlas."
        )
    return lambda texts: {
        text: {kind: new[kind] for kind in kinds} for text, new in encoder._encode_all(texts).items()
    }
