"""Speed and memory, beside what Label Studio's Hugging Face NER example does with the same threads.

python benchmarks/span_speed.py DATA STUDY... [--pool N]
"""

import argparse
import resource
import tempfile
import time
import uuid
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer, pipeline

from altlas.corpus.paragraph_files import read_paragraphs
from altlas.encoding.encoder import Encoder
from altlas.encoding.settings import EncoderSettings
from altlas.spans._validation import validate
from altlas.spans.model import SpanModel
from altlas.spans.project import retrain
from altlas.spans.settings import SpanSettings
from altlas_backend.settings import load_settings

NAME = EncoderSettings().name
NEW_ANNOTATIONS = 200
BASELINE_BATCH = 8
BASELINE_EPOCHS = 10
BASELINE_STEPS = 3


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def corpus(options, name):
    return read_paragraphs(options.data / f"altlex/{name}.jsonl", labelled=True)


def baseline_model():
    model = AutoModelForTokenClassification.from_pretrained(NAME, id2label={0: "O", 1: "B-X", 2: "I-X"})
    model.classifier.bias.data[0] = 10  # Like a trained one, it finds few spans to put together.
    return model, AutoTokenizer.from_pretrained(NAME)


def tagging(options):
    model, tokenizer = baseline_model()
    baseline = pipeline("ner", model=model, tokenizer=tokenizer, aggregation_strategy="simple", device="cpu")
    texts = [one.text for one in corpus(options, "dev")]
    singles, bulk = [[text] for text in texts[::16]], [texts[start::25] for start in (1, 2, 3, 4)]
    with tempfile.TemporaryDirectory() as empty_cache:
        encoder, starter = Encoder(EncoderSettings(), Path(empty_cache)), SpanModel.starter()

        def ours(batch):
            return list(starter.tag(batch, encoder, SpanSettings()))

        for side in (baseline, ours):
            side(["The first call is slow, which is why it is not timed."])
        for name, batches in (("one paragraph", singles), ("in bulk", bulk)):
            times = [[seconds(side, batch) for side in (baseline, ours, ours)] for batch in batches]
            theirs, unseen, seen = 1000 * np.sum(times, axis=0) / sum(map(len, batches))
            print(
                f"{name}: baseline {theirs:.1f} ms a paragraph; unseen {unseen:.1f} ms, "
                f"{theirs / unseen:.2f} times; seen before {seen:.1f} ms, {theirs / seen:.0f} times"
            )


def int8_cost(options):
    for int8 in (True, False):
        encoder = Encoder(EncoderSettings(int8=int8), load_settings().cache)
        result = validate(SpanModel.starter(), corpus(options, "dev"), encoder, SpanSettings())
        print(f"int8={int8}: exact F1 {result.scores.f1:.3f}, AP {result.average_precision:.3f}")


def one_round(options, encoder):
    """Its seconds. The starter heads stand in for the last round's model, which has the same size."""
    paragraphs, starter = corpus(options, "train"), SpanModel.starter()
    for _ in encoder.tokens([one.text for one in paragraphs], labelled=True):
        pass
    for index in np.linspace(0, len(paragraphs) - 1, NEW_ANNOTATIONS, dtype=int):
        unseen = f"{paragraphs[index].text} {uuid.uuid4().hex[:6]}"
        paragraphs[index] = replace(paragraphs[index], text=unseen)
    return seconds(retrain, paragraphs, starter.senses, starter, encoder, SpanSettings())


def retraining(options):
    ours = one_round(options, Encoder(EncoderSettings(), load_settings().cache))
    model, tokenizer = baseline_model()
    optimiser = torch.optim.AdamW(model.train().parameters(), 2e-5)
    texts = np.random.default_rng(0).permutation([one.text for one in corpus(options, "train")]).tolist()
    batches = [
        tokenizer(texts[start : start + BASELINE_BATCH], padding=True, truncation=True, return_tensors="pt")
        for start in range(0, len(texts), BASELINE_BATCH)
    ]

    def step(batch):
        model(**batch, labels=torch.zeros_like(batch.input_ids)).loss.backward()
        optimiser.step()
        optimiser.zero_grad()

    sizes = np.array([batch.input_ids.numel() for batch in batches])
    warm_up, *timed = np.abs(sizes - sizes.mean()).argsort()[: BASELINE_STEPS + 1]
    step(batches[warm_up])
    theirs = np.mean([seconds(step, batches[index]) for index in timed]) * len(batches) * BASELINE_EPOCHS
    print(f"a round: baseline {theirs / 3600:.1f} h; altlas {ours:.0f} s, {theirs / ours:.0f} times")


def memory(options):
    """Name it first, since a process has one peak. The pool repeats the training texts, which are cached."""

    def peak(after):
        print(f"peak memory after {after}: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")

    encoder = Encoder(EncoderSettings(), load_settings().cache)
    peak("loading the encoder")
    one_round(options, encoder)
    peak("a round")
    texts = cycle(one.text for one in corpus(options, "train"))
    pool = [text.encode().decode() for text in islice(texts, options.pool)]  # Each is a string of its own.
    kept = list(SpanModel.starter().tag(pool, encoder, SpanSettings()))
    peak(f"tagging {len(kept):,} texts")


def main():
    studies = {study.__name__: study for study in (memory, tagging, int8_cost, retraining)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("studies", nargs="+", choices=studies)
    parser.add_argument("--pool", type=int, default=190_610)
    options = parser.parse_args()
    for name in options.studies:
        studies[name](options)


if __name__ == "__main__":
    main()
