"""One machine beside a local Ray cluster of two nodes on the same two cores, and what a driver can take.

python -m benchmarks.cluster_speed DATA [--texts N]
"""

import argparse
import os
import resource
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from altlas.cluster.encoding import encode_for_training
from altlas.cluster.pool import connect
from altlas.cluster.tagging import find_spans
from altlas.corpus.paragraph_files import paragraph_json, read_paragraphs
from altlas.encoding._cache import Worth
from altlas.encoding.encoder import Encoder, in_groups
from altlas.encoding.settings import EncoderSettings
from altlas.spans.model import SpanModel
from altlas.spans.settings import SpanSettings
from tests.cluster.two_nodes import two_nodes

SETTINGS = SpanSettings()
BLOCKS = 400


def timed(results):
    """The results, with the seconds until the first and until the last."""
    start = time.monotonic()
    times, results = zip(*((time.monotonic() - start, result) for result in results), strict=True)
    return results, times[0], times[-1]


def cpu_seconds(work):
    start = time.process_time()
    return work(), time.process_time() - start


def tagging(address, paragraphs):
    texts, model = [paragraph.text for paragraph in paragraphs], SpanModel.starter()

    def alone():
        encoder = Encoder(EncoderSettings(threads=2))
        start = time.process_time()
        yield from (one.spans for one in model.tag(texts, encoder, SETTINGS))
        seconds, tokenizer = time.process_time() - start, encoder._tokenizer
        tokens = sum(len(tokenizer.encode(text, add_special_tokens=False)) for text in texts)
        words = sum(len(text.split()) for text in texts)
        print(f"{len(texts)} texts, {words} words, {tokens} tokens: {tokens / seconds:.0f} a CPU second")
        print(
            f"Peak memory with an encoder: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB"
        )

    def shared():
        with connect(address, 1) as pool:
            yield from find_spans(pool, texts, model, EncoderSettings(), SETTINGS)

    (expected, *local), (found, *remote) = timed(alone()), timed(shared())
    print(f"{sum(map(len, found))} spans; equal, with their unrounded scores: {found == expected}")
    for name, (first, last) in {"One machine": local, "Two nodes": remote}.items():
        print(f"{name}: first result after {first:.1f} s, last after {last:.1f} s")
    steady = (remote[1] - remote[0]) / (local[1] - local[0])
    print(f"Two nodes take {remote[1] / local[1]:.2f} times as long, and {steady:.2f} from the first result")

    tagged = [replace(one, spans=spans, doc="") for one, spans in zip(paragraphs, found, strict=True)] * 50
    lines, seconds = cpu_seconds(lambda: [paragraph_json(one).encode() for one in tagged])
    size = sum(len(line) + 1 for line in lines) / len(lines)
    print(f"Output: {size:.0f} bytes a text, {len(lines) / seconds:.0f} texts a CPU second")


def encoding(address, paragraphs):
    texts = [paragraph.text for paragraph in paragraphs]
    with tempfile.TemporaryDirectory() as folder:
        encoder = Encoder(EncoderSettings(threads=2), Path(folder))
        with connect(address, 1) as pool:
            encode_for_training(pool, encoder, paragraphs, [], SETTINGS)
        fresh = encoder._encode_all(texts)
        cached = {text: encoder._cache.get(encoder._key("token", text), Worth.TOKENS) for text in texts}
        equal = all(
            cached[text][name].tobytes() == array.tobytes()
            for text in texts
            for name, array in fresh[text]["token"].items()
        )
        print(f"Vectors of {len(texts)} texts are equal: {equal}")

        start, copies = time.monotonic(), 20
        for copy in range(copies):
            for group in in_groups(texts):
                encoder._store({f"{copy} {text}": fresh[text] for text in group}, Worth.TOKENS)
        tokens = copies * sum(len(new["token"]["offsets"]) for new in fresh.values())
        print(f"The cache takes {tokens / (time.monotonic() - start):.0f} tokens a second")


def driving(address, paragraphs):
    """With actors that do nothing, the driver's own work is what is left."""
    groups = [[paragraph.text for paragraph in paragraphs[:16]]] * 8 * BLOCKS
    with connect(address, 1) as pool:
        _, seconds = cpu_seconds(lambda: sum(pool.run(lambda: lambda texts: len(texts), groups)))
    print(f"The driver hands out and takes back {16 * len(groups) / seconds:.0f} texts a CPU second")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--texts", type=int, default=800)
    options = parser.parse_args()
    paragraphs = read_paragraphs(options.data / "altlex" / "dev.jsonl", labelled=True)[: options.texts]
    with two_nodes() as (address, joining):
        os.environ.update(joining)
        tagging(address, paragraphs)
        encoding(address, paragraphs[:64])
        driving(address, paragraphs)


if __name__ == "__main__":
    main()
