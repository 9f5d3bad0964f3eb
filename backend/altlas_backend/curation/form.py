"""What the curator sees of an entry, and what their answer means."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from markupsafe import Markup

from altlas.corpus.records import NO_SPAN, Span
from altlas_backend.curation.records import Decision, Entry, Verdict, leaders
from altlas_backend.label_studio.client import Json
from altlas_backend.label_studio.config import LabelConfig
from altlas_backend.label_studio.results import label_result, read_labels, read_spans, span_result, values
from altlas_backend.label_studio.templates import render
from altlas_backend.project.snapshot import Task

_EXCERPT = 100


class ReviewForm:
    def __init__(self, labels: Sequence[str], *, spans: bool) -> None:
        self.config = LabelConfig(
            kind="labels" if spans else "choices",
            control="label",
            target="text" if spans else "evidence",
            text_keys=("text",),
            context_keys=(),
            label_of={(label,): label for label in labels},
            choice_of={label: (label,) for label in labels},
            paths=(),
        )

    @property
    def xml(self) -> str:
        return render("review.xml", spans=self.config.spans, labels=self.config.labels)

    def data(
        self, entry: Entry, task: Task, context: Mapping[str, str], links: Mapping[str, str | None]
    ) -> Json:
        anchors = (
            Markup('<a href="{}" target="_blank">{}</a>').format(url, name)
            for name, url in links.items()
            if url
        )
        return {
            "reason": entry.reason,
            "votes": describe_votes(entry.counts),
            "text": task.text,
            **({"text2": task.text2} if task.text2 else {}),
            "source_task": task.id,
            "evidence": str(self._excerpt(entry, task, context)),
            "links": str(Markup(" · ").join(anchors)),
            "entry": entry.model_dump(mode="json"),
        }

    def proposal(self, entry: Entry, text: str) -> list[Json]:
        if self.config.spans:
            return span_result(_as_spans(entry, [entry.suggested]), self.config, text)
        return label_result([entry.suggested], self.config)

    def verdict(self, entry: Entry, queue: str, text: str, annotation: Json) -> Verdict | None:
        """None if the annotation decides nothing."""
        result = annotation["result"]
        chosen = [choice for value in values(result, "verdict") for choice in value.get("choices") or []]
        if len(chosen) != 1 or chosen[0] not in list(Decision):
            return None
        verdict = Verdict(
            entry=entry,
            queue=queue,
            decision=chosen[0],
            curator=annotation["completed_by"],
            at=annotation["updated_at"],
        )
        if verdict.decision in (Decision.MORE_VOTES, Decision.EXCLUDE):
            return verdict

        drawn = read_spans(result, self.config, text)[0] if self.config.spans else []
        here = [span for span in drawn if entry.place.overlaps(span)]
        if self.config.spans:
            given = sorted({span.sense for span in here}) or [NO_SPAN]
        else:
            given = read_labels(result, self.config)[0]
        labels = _decided_labels(verdict.decision, entry.counts, given)
        if not labels:
            return None
        majority = leaders(entry.counts)
        if here and (verdict.decision != Decision.KEEP or len(majority) > 1):
            here += [replace(here[0], sense=label) for label in labels if label not in (*given, NO_SPAN)]
        else:
            here = _as_spans(entry, labels)

        # What changed decides the yield, whichever key was pressed.
        decision = verdict.decision
        if decision != Decision.BOTH:
            first = majority[:1]
            same = labels == first and here == _as_spans(entry, first)
            decision = Decision.KEEP if same else Decision.CORRECT
        added = [span for span in drawn if not entry.place.overlaps(span)]
        return verdict.model_copy(update={"decision": decision, "labels": labels, "spans": (*here, *added)})

    def _excerpt(self, entry: Entry, task: Task, context: Mapping[str, str]) -> Markup:
        if self.config.spans:
            start, end = entry.place.start, entry.place.end
            before, after = task.text[max(0, start - _EXCERPT) : start], task.text[end : end + _EXCERPT]
            return Markup("<p>{}{}<mark>{}</mark>{}{}</p>").format(
                "…" * (len(before) < start),
                before,
                task.text[start:end],
                after,
                "…" * (end + len(after) < len(task.text)),
            )
        faint = Markup('<p style="opacity: 0.6">{}</p>')
        following = [key for key in context if re.search("after|next|2", key)]
        return Markup("").join(
            [
                *(faint.format(text) for key, text in context.items() if key not in following),
                *(
                    Markup('<p style="margin: 8px 0">{}</p>').format(text)
                    for text in _mark_cue(entry.cue, task)
                    if text
                ),
                *(faint.format(context[key]) for key in following),
            ]
        )


def describe_votes(counts: Mapping[str, float]) -> str:
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return ", ".join(f"{round(count, 1):g} × {label}" for label, count in ranked)


def _decided_labels(decision: Decision, counts: Mapping[str, float], given: list[str]) -> tuple[str, ...]:
    majority = leaders(counts)
    if decision == Decision.KEEP and len(majority) == 1:
        return majority
    if decision != Decision.BOTH:
        return tuple(given)  # A tie has no label to keep, so the one on screen holds.
    by_votes = sorted(counts, key=lambda label: (-counts[label], label))
    return tuple(sorted(list(dict.fromkeys([*given, *by_votes]))[: max(2, len(given))]))


def _as_spans(entry: Entry, labels: Sequence[str]) -> list[Span]:
    return [
        Span(entry.place.start, entry.place.end, label)
        for label in labels
        if label != NO_SPAN and entry.place.end
    ]


def _mark_cue(cue: str, task: Task) -> list[Markup]:
    """The probe's `sep` stands between the two texts."""
    words = cue.split()
    phrase = r"\W+".join(re.escape(word) for word in words if word != "sep")
    anywhere = rf"\b({phrase})\b" if phrase else None
    patterns = [anywhere, anywhere]
    if phrase and words[0] == "sep":
        patterns = [None, rf"^\W*({phrase})\b"]
    elif phrase and words[-1] == "sep":
        patterns = [rf"\b({phrase})\W*$", None]
    marked = []
    for text, pattern in zip((task.text, task.text2), patterns, strict=True):
        found = re.search(pattern, text, re.IGNORECASE) if pattern else None
        parts = (text[: found.start(1)], found[1], text[found.end(1) :]) if found else ()
        marked.append(Markup("{}<mark>{}</mark>{}").format(*parts) if parts else Markup.escape(text))
    return marked
