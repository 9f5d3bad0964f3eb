"""Label Studio's `result` lists, to and from spans and labels."""

from collections.abc import Iterable, Iterator
from typing import Any

from altlas.corpus.records import Span
from altlas_backend.label_studio.client import Json
from altlas_backend.label_studio.config import LabelConfig


def read_spans(result: object, config: LabelConfig, text: str) -> tuple[list[Span], list[str]]:
    """The spans that fit the text and the config, and what is wrong with each other one."""
    spans, faults = [], []
    for value in values(result, config.control):
        start, end = value.get("start"), value.get("end")
        if type(start) is not int or type(end) is not int or not 0 <= start < end <= len(text):
            faults.append(f"the span {start}-{end} is not inside the text of {len(text)} characters")
            continue
        labels, unknown = _labels(value, config)
        faults += unknown or ([] if labels else [f"the span {start}-{end} has no label"])
        # Dragging with the mouse often takes a space along.
        drawn = text[start:end]
        start, end = end - len(drawn.lstrip()), start + len(drawn.rstrip())
        spans += [Span(start, end, label) for label in labels if start < end]
    return spans, faults


def read_labels(result: object, config: LabelConfig) -> tuple[list[str], list[str]]:
    """The chosen labels that the config has, and what is wrong with each other one."""
    read = [_labels(value, config) for value in values(result, config.control)]
    return sorted({label for labels, _ in read for label in labels}), [
        f for _, faults in read for f in faults
    ]


def span_result(spans: Iterable[Span], config: LabelConfig, text: str, *, scored: bool = False) -> list[Json]:
    return [
        {
            "id": f"s{span.start}-{span.end}-{number}",
            **_region(config),
            "value": {
                "start": int(span.start),
                "end": int(span.end),
                "text": text[span.start : span.end],
                "labels": list(config.choice_of[span.sense]),
            },
        }
        | ({"score": round(float(span.score), 3)} if scored else {})
        for number, span in enumerate(spans)
        if span.sense in config.choice_of
    ]


def label_result(labels: Iterable[str], config: LabelConfig) -> list[Json]:
    choices = [config.choice_of[label] for label in labels if label in config.choice_of]
    as_paths = config.kind == "taxonomy" or bool(config.paths)
    chosen = [list(choice) if as_paths else choice[0] for choice in choices]
    return [{**_region(config), "value": {config.kind: chosen}}] if chosen else []


def values(result: object, control: str) -> Iterator[Json]:
    """The values that one control wrote. Label Studio stores any JSON that its API is sent."""
    for region in result if isinstance(result, list) else []:
        if (
            isinstance(region, dict)
            and region.get("from_name") == control
            and isinstance(region.get("value"), dict)
        ):
            yield region["value"]


def _region(config: LabelConfig) -> Json:
    return {"from_name": config.control, "to_name": config.target, "type": config.kind}


def _labels(value: Json, config: LabelConfig) -> tuple[list[str], list[str]]:
    chosen: Any = value.get(config.kind) or []
    labels, faults = [], []
    for option in chosen if isinstance(chosen, list) else [chosen]:
        choice = tuple(map(str, option)) if isinstance(option, list) else (str(option),)
        if choice not in config.label_of:
            # An import may hold the value where the editor would store the alias.
            choice = config.choice_of.get(".".join(choice), choice)
        if label := config.label_of.get(choice):
            labels.append(label)
        else:
            faults.append(f"the label {'.'.join(choice)[:60]!r} is not in the config")
    return labels, faults
