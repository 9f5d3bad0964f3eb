"""Several workers' spans on one task as one training example."""

from collections import Counter, defaultdict

from altlas.corpus.records import LABEL_SEPARATOR, Paragraph, Span
from altlas.corpus.span_votes import SpanTask, span_table


def merge_answers(task: SpanTask) -> Paragraph:
    """Keeps each place that at least half of the workers marked, whatever boundaries they drew.

    It gets the most drawn boundaries and the most chosen sense. Its score is the share of the workers.
    """
    if not any(task.answers.values()):
        return Paragraph(task.id, task.text)
    table = span_table([task])
    labels: dict[str, list[str]] = defaultdict(list)
    marks = table.votes[table.votes["start"].notna()]
    for item, label in zip(marks["item"], marks["label"], strict=True):
        labels[item].append(label)
    drawn = {span.sense for spans in task.answers.values() for span in spans}
    spans = []
    for item, start, end in zip(table.items["item"], table.items["start"], table.items["end"], strict=True):
        share = len(labels[item]) / len(task.answers)
        if share >= 0.5:  # Missing a span is a likelier slip than inventing one, so a tie keeps it.
            senses = Counter(
                sense
                for label in labels[item]
                for sense in ([label] if label in drawn else label.split(LABEL_SEPARATOR))
            )
            spans.append(Span(int(start), int(end), max(sorted(senses), key=senses.__getitem__), share))
    return Paragraph(task.id, task.text, tuple(spans))
