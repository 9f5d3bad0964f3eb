"""Trains the starter heads, or with --check only scores those in the package.

python benchmarks/span_starter.py DATA [--out FOLDER | --check]
"""

import argparse
import json
import logging
import re
from pathlib import Path

import numpy as np

from altlas.corpus.paragraph_files import read_paragraphs
from altlas.corpus.records import Paragraph, Span
from altlas.encoding.encoder import Encoder
from altlas.encoding.settings import EncoderSettings
from altlas.spans._validation import validate
from altlas.spans.matching import PARTIAL, match, score
from altlas.spans.model import SpanModel
from altlas.spans.settings import SpanSettings
from altlas.spans.training import train
from altlas_backend.settings import load_settings

CC_BY_GENRES = ("academic", "court", "interview", "news")
# "After" in "after that" and "later" in "two years later" are part of an AltLex, whatever GDTB calls them.
POINTS_BACK = re.compile(r"\s+(this|that|these|those|then|which|all|it|so|doing)\b", re.IGNORECASE)
TIME_STEP = re.compile(r"(second|minute|moment|hour|day|week|month|year|decade|centur\w+|time)s?\s+$")


def records(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def connectives(path):
    """GDTB's paragraphs with their genre; the spans are the explicit connectives."""
    for number, record in enumerate(records(path)):
        spans = [Span(s["start"], s["end"], "") for s in record["signals"] if s["type"] == "Explicit"]
        yield record["genre"], Paragraph(str(number), record["text"], tuple(spans), record["doc"])


def negatives(data):
    """Explicit connectives that the guide would not mark either: single words, and those that it lists."""
    guide = (data / "altlex/GUIDE.md").read_text(encoding="utf-8")
    listed = set(re.split(r",\s+", " ".join(guide.split("never marked")[1].split("##")[0].split())))

    def agreed(text, span):
        phrase = text[span.start : span.end].lower()
        in_altlex = POINTS_BACK.match(text, span.end) or TIME_STEP.search(text[: span.start])
        return not in_altlex and (" " not in phrase or phrase in listed)

    return [
        Paragraph(f"gdtb-{one.id}", one.text, spans, one.doc)
        for genre, one in connectives(data / "gdtb/train.jsonl")
        if genre in CC_BY_GENRES and (spans := tuple(span for span in one.spans if agreed(one.text, span)))
    ]


def written_examples():
    """One a line, with each signal as [words|sense]."""
    lines = Path(__file__).with_name("span_starter_examples.txt").read_text(encoding="utf-8").splitlines()
    for number, line in enumerate(lines):
        text, spans = "", []
        for plain, words, sense in re.findall(r"([^[]*)(?:\[(.*?)\|(\w+)\])?", line):
            text += plain + words
            if words:
                spans.append(Span(len(text) - len(words), len(text), sense))
        if text and not text.startswith("#"):
            yield Paragraph(f"written-{number}", text, tuple(spans))


def make(data, encoder):
    path = data / "altlex/train.jsonl"
    paragraphs = [*read_paragraphs(path, labelled=True), *written_examples()]
    # The rest was picked for its cues, and is richer in signals than the text that people will tag.
    whole_articles = {record["id"] for record in records(path) if record["sample"] == "whole"}
    dev = read_paragraphs(data / "altlex/dev.jsonl", labelled=True)
    return train(
        paragraphs, encoder, SpanSettings(), dev=dev, negatives=negatives(data), typical=whole_articles
    )


def check(model, data, encoder):
    dev = read_paragraphs(data / "altlex/dev.jsonl", labelled=True)
    taggings = list(model.tag([one.text for one in dev], encoder, SpanSettings()))
    print(
        f"Average precision on dev: {validate(model, dev, encoder, SpanSettings()).average_precision:.3f}\n"
    )
    print("| precision asked | threshold | precision | recall | exact F1 | partial F1 | right sense |")
    print("|---" * 7 + "|")
    for asked in (0.6, 0.7, 0.8, 0.9):
        threshold = model.threshold(asked)
        shown = [[span for span in one.candidates if span.score >= threshold] for one in taggings]
        exact, partial = score(dev, shown), score(dev, shown, PARTIAL)
        figures = (threshold, exact.precision, exact.recall, exact.f1, partial.f1, exact.sense_accuracy)
        print(f"| {asked} | {' | '.join(f'{figure:.3f}' for figure in figures)} |")

    confidences, right = np.array(
        [
            (span.score, index in match(gold, one.candidates))
            for gold, one in zip(dev, taggings, strict=True)
            for index, span in enumerate(one.candidates)
        ]
    ).T
    print("\n| confidence | candidates | mean confidence | share right |\n|---|---|---|---|")
    for low in (0, 0.2, 0.4, 0.6, 0.8):
        inside = (low <= confidences) & (confidences < low + 0.2)
        means = f"{confidences[inside].mean():.2f} | {right[inside].mean():.2f}"
        print(f"| {low:.1f} to {low + 0.2:.1f} | {inside.sum()} | {means} |")

    explicit = [one for _, one in connectives(data / "gdtb/dev.jsonl") if one.spans]
    taggings = model.tag([one.text for one in explicit], encoder, SpanSettings())
    touched = [
        any(span.start < connective.end and connective.start < span.end for span in tagging.spans)
        for one, tagging in zip(explicit, taggings, strict=True)
        for connective in one.spans
    ]
    print(
        f"\nShown spans touch {sum(touched)} of GDTB dev's {len(touched)} connectives: {np.mean(touched):.1%}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--out", type=Path, default=Path(__file__).parents[1] / "training/altlas/spans/starter"
    )
    parser.add_argument("--check", action="store_true")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("altlas").setLevel(logging.INFO)
    encoder = Encoder(EncoderSettings(), load_settings().cache)
    if not options.check:
        make(options.data, encoder).save(options.out)
    check(SpanModel.load(options.out), options.data, encoder)


if __name__ == "__main__":
    main()
