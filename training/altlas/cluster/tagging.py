"""Tagging on a cluster. Texts and the heads go out, and only spans come back."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from altlas.cluster.encoding import node_settings
from altlas.cluster.pool import Pool
from altlas.corpus.records import Span
from altlas.encoding.encoder import Encoder, in_groups
from altlas.encoding.settings import EncoderSettings
from altlas.spans.model import SpanModel
from altlas.spans.settings import SpanSettings


def find_spans(
    pool: Pool, texts: Iterable[str], model: SpanModel, encoder: EncoderSettings, settings: SpanSettings
) -> Iterator[tuple[Span, ...]]:
    """The spans of `model.tag`, to the bit: the heads read the texts in the same groups."""
    with TemporaryDirectory() as folder:  # As files, the heads are bound to no device.
        model.save(folder)
        files = {file.name: file.read_bytes() for file in Path(folder).iterdir()}
    start = partial(_start, files, node_settings(encoder, pool), settings)
    return chain.from_iterable(pool.run(start, list(in_groups(texts))))


def _start(
    files: dict[str, bytes], encoder_settings: EncoderSettings, settings: SpanSettings
) -> Callable[[list[str]], list[tuple[Span, ...]]]:
    with TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        model = SpanModel.load(folder)
    encoder = Encoder(encoder_settings)
    model.tag([], encoder, settings)  # Refuses another encoder than the model's.
    return lambda texts: [tagging.spans for tagging in model.tag(texts, encoder, settings)]
