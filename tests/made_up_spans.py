"""A corpus that the tiny encoder can learn: fixed phrases among random words."""

import random

from altlas.corpus.records import Paragraph, Span

SIGNALS = {"which means": "result", "causing": "result", "two years later": "precedence"}
FILLERS = ["people", "rain", "river", "rose", "fell", "prices", "city", "road", "closed", "plan", "however"]


def made_up(count, seed=0, signals=SIGNALS):
    draw = random.Random(seed)
    paragraphs = []
    for number in range(count):
        text, spans = "The " + " ".join(draw.choices(FILLERS, k=draw.randint(3, 8))), ()
        if draw.random() < 0.7:
            phrase = draw.choice(sorted(signals))
            spans = (Span(len(text) + 1, len(text) + 1 + len(phrase), signals[phrase]),)
            text += f" {phrase}"
        text += " " + " ".join(draw.choices(FILLERS, k=draw.randint(3, 8))) + "."
        paragraphs.append(Paragraph(f"{seed}-{number}", text, spans))
    return paragraphs
