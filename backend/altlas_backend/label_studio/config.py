"""What a project's labelling config asks of its annotators."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from altlas.corpus.records import LABEL_SEPARATOR, MAX_LABELS, MAX_TEXT_LENGTH
from altlas.errors import InputError
from altlas_backend.label_studio.connectives import read_connectives

Choice = tuple[str, ...]
"""An answer as Label Studio stores it: one value or alias, or a path of them."""

_MAX_LENGTH = 1_000_000
_MAX_DEPTH = 10
_DATA_KEY = re.compile(r"\s*\$([\w.-]+)\s*")
_CONTEXT = re.compile("context|before|after|instruction", re.IGNORECASE)
_SUPPORTED = (
    "altlas needs <Labels> over a <Text> (spans), or <Choices> or <Taxonomy> over one or two (relations). "
    "The configs in plugin_config are examples."
)


@dataclass(frozen=True)
class LabelConfig:
    kind: str
    """The type of the control's results: `labels`, `choices` or `taxonomy`."""
    control: str
    target: str
    text_keys: tuple[str, ...]
    context_keys: tuple[str, ...]
    label_of: Mapping[Choice, str]
    choice_of: Mapping[str, Choice]
    """By label, and by what annotators see where that differs."""
    paths: tuple[Choice, ...]
    """The hierarchy of a nested control, else empty."""

    @property
    def spans(self) -> bool:
        return self.kind == "labels"

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(self.label_of.values()))

    def texts(self, data: object) -> tuple[str, str]:
        """A task's text, and its second text or an empty one."""
        first, *second = (_text(data, key) for key in self.text_keys)
        if not first.strip():
            raise InputError(f'its "{self.text_keys[0]}" is empty. Give it a text, or delete the task.')
        return first, "".join(second)


def parse_config(xml: str, connectives: Path | None = None) -> LabelConfig:
    root = _parse_xml(xml)
    by_name = {tag.get("name"): tag for tag in root.iter() if tag.get("name")}
    control = _control(root)
    name = control.get("name", "")
    targets = [target.strip() for target in _attribute(control, "toName").split(",")]
    for target in targets:
        if target not in by_name:
            raise InputError(f'<{control.tag} name="{name}"> points to "{target}", which the config lacks.')
        if by_name[target].tag != "Text":
            raise InputError(f"<{by_name[target].tag}> is not supported. {_SUPPORTED}")

    texts = [tag for tag in root.iter("Text") if _DATA_KEY.fullmatch(tag.get("value", ""))]
    main = [by_name[target] for target in targets]
    if control.tag == "Labels" and len(main) > 1:
        raise InputError(f'<Labels name="{name}"> points to several texts. Give a span project one.')
    if control.tag != "Labels" and len(main) == 1:
        main = [tag for tag in texts if tag in main or not _CONTEXT.search(tag.attrib["value"])] or main
    if len(main) > 2:
        raise InputError(
            f"The config shows {len(main)} texts, and a relation has two at most. "
            'Name those two in toName, or put "context" into the data keys of the others.'
        )

    shown = dict(_options(control, (), ()))
    label_of = {choice: ".".join(path) for choice, path in shown.items()}
    choice_of = {label: choice for choice, label in label_of.items()}
    if name == "connective":
        label_of = _senses(label_of, connectives)
        choice_of |= {label: choice for choice, label in reversed(label_of.items())}
    _check_labels(control, set(label_of.values()))
    return LabelConfig(
        kind=control.tag.lower(),
        control=name,
        target=targets[0],
        text_keys=tuple(map(_data_key, main)),
        context_keys=tuple(_key(tag) for tag in texts if tag not in main),
        label_of=label_of,
        choice_of=choice_of,
        paths=tuple(shown.values()) if any(len(path) > 1 for path in shown.values()) else (),
    )


def _parse_xml(xml: str) -> Element:
    if len(xml) > _MAX_LENGTH:
        raise InputError(f"The labelling config is longer than {_MAX_LENGTH:,} characters.")
    try:
        root: Element = ElementTree.fromstring(xml.strip())
    except (ParseError, DefusedXmlException, UnicodeError) as error:
        raise InputError(f"The labelling config is not valid XML: {error}") from error
    return root


def _control(root: Element) -> Element:
    """The control that holds the answer. Smaller ones beside it, such as a flag, are left alone."""
    choices = [
        tag
        for tag in root.iter()
        if tag.tag in ("Choices", "Taxonomy")
        and "true" not in (_attribute(tag, "perRegion").lower(), _attribute(tag, "labeling").lower())
    ]
    if controls := list(root.iter("Labels")) or choices:
        return max(controls, key=lambda tag: sum(1 for _ in tag.iter()))
    found = sorted({f"<{tag.tag}>" for tag in root.iter() if _attribute(tag, "toName")})
    cause = (
        f"{', '.join(found)} is not supported as it is used here." if found else "The config has no control."
    )
    raise InputError(f"{cause} {_SUPPORTED}")


def _options(
    parent: Element, stored: Choice, shown: Choice, depth: int = 0
) -> Iterator[tuple[Choice, Choice]]:
    if depth > _MAX_DEPTH:
        raise InputError(f"The labels are nested more than {_MAX_DEPTH} deep.")
    for tag in parent:
        if tag.tag in ("Label", "Choice") and (value := tag.get("value")):
            option = (*stored, tag.get("alias") or value), (*shown, value)
            yield option
            yield from _options(tag, *option, depth + 1)
        else:
            yield from _options(tag, stored, shown, depth + 1)


def _senses(connective_of: Mapping[Choice, str], table: Path | None) -> dict[Choice, str]:
    senses = read_connectives(table)
    if missing := [name for name in connective_of.values() if name.casefold() not in senses]:
        raise InputError(
            f"The connective table has no sense for {', '.join(map(repr, missing))}. Copy "
            "plugin_config/connectives.csv, add the rows, and name the copy in the setting `connectives`."
        )
    return {choice: senses[name.casefold()] for choice, name in connective_of.items()}


def _check_labels(control: Element, labels: set[str]) -> None:
    if not labels:
        raise InputError(
            f"<{control.tag}> lists no labels. Write them into the config: "
            "altlas does not take them from tasks."
        )
    if len(labels) > MAX_LABELS:
        raise InputError(f"The config has {len(labels):,} labels, and the limit is {MAX_LABELS}.")
    for label in labels:
        if LABEL_SEPARATOR in label:
            raise InputError(f'The label {label!r} holds "{LABEL_SEPARATOR}", which joins labels. Rename it.')


def _attribute(tag: Element, name: str) -> str:
    # The editor reads attribute names in any letter case.
    return next((value for key, value in tag.items() if key.lower() == name.lower()), "")


def _key(text: Element) -> str:
    return text.get("value", "").strip().removeprefix("$")


def _data_key(text: Element) -> str:
    if not _DATA_KEY.fullmatch(text.get("value", "")) or _attribute(text, "valueType").lower() == "url":
        raise InputError(
            f'<Text name="{text.get("name")}"> must show one field of the task itself, as in value="$text", '
            "and not an address or a template."
        )
    return _key(text)


def _text(data: object, key: str) -> str:
    value = data
    for part in key.split("."):
        value = value.get(part) if isinstance(value, dict) else None
    if isinstance(value, int | float):
        value = str(value)
    if not isinstance(value, str):
        raise InputError(f'it has no text under "{key}". Add that field, or delete the task.')
    if len(value) > MAX_TEXT_LENGTH:
        raise InputError(f'its "{key}" is longer than {MAX_TEXT_LENGTH:,} characters. Split the task.')
    return re.sub("[\ud800-\udfff]", "\ufffd", value)  # Half of a cut emoji; every offset holds.
