"""A trained span model: tagging with it, and its folder on disk."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load, save

from altlas.corpus.records import Span
from altlas.encoding.encoder import Encoder, in_groups
from altlas.encoding.settings import EncoderSettings
from altlas.errors import InputError
from altlas.spans._calibration import Calibration
from altlas.spans._classifier import Classifier
from altlas.spans._deep_tagger import DeepTagger
from altlas.spans._heads import Found, Heads, Member
from altlas.spans._sheet import Scaler, make_sheet
from altlas.spans._tagger import Tagger
from altlas.spans.settings import SpanSettings

_FORMAT = 1
_DESCRIPTION = "spans.json"
_WEIGHTS = "spans.safetensors"


@dataclass(frozen=True)
class Tagging:
    """What a model makes of one text. A span's score is the probability that it is exactly right."""

    spans: tuple[Span, ...]
    """Those to show, in order and without overlaps."""
    uncertainty: float
    """From 0 to 1: high if the model is unsure of any candidate."""
    disagreement: float
    """From 0 to 1: the widest gap between the ensemble's members on a candidate."""
    candidates: tuple[Span, ...] = ()
    """All that were scored, shown or not."""


class _Trunk(BaseModel):
    """The encoder that heads were trained on."""

    name: str
    layers: int = Field(ge=1)
    int8: bool
    width: int = Field(ge=1, le=20_000)
    fingerprint: str


class _Versioned(BaseModel):
    format: int


class _Description(BaseModel):
    format: Literal[1] = 1
    encoder: _Trunk
    senses: tuple[str, ...] = Field(min_length=1)
    members: int = Field(ge=1, le=10)
    tagger_share: float
    trained_layers: dict[str, Any] | None
    calibration: Calibration


class SpanModel:
    """Comes from `starter`, `load` or `training.train`, and never changes."""

    def __init__(self, heads: Heads, calibration: Calibration, trunk: _Trunk) -> None:
        self._heads = heads
        self._calibration = calibration
        self._trunk = trunk

    @classmethod
    def _trained_on(cls, encoder: Encoder, heads: Heads, calibration: Calibration) -> "SpanModel":
        given = encoder.settings
        name = str(Path(given.name).resolve()) if Path(given.name).is_dir() else given.name
        trunk = _Trunk(
            name=name,
            layers=given.layers,
            int8=given.int8,
            width=encoder.width,
            fingerprint=encoder.fingerprint,
        )
        return cls(heads, calibration, trunk)

    @classmethod
    def starter(cls) -> "SpanModel":
        """The English AltLex heads that come with altlas."""
        return cls.load(Path(__file__).with_name("starter"))

    @classmethod
    def load(cls, folder: Path | str) -> "SpanModel":
        folder = Path(folder)
        if not (folder / _DESCRIPTION).is_file():
            raise InputError(f"{folder} holds no span model. Give a folder that `altlas train` wrote.")
        try:
            content = (folder / _DESCRIPTION).read_bytes()
            if _Versioned.model_validate_json(content).format > _FORMAT:
                raise InputError(f"The model in {folder} is from a newer altlas. Upgrade altlas to use it.")
            described = _Description.model_validate_json(content)
            width, senses, layers = described.encoder.width, described.senses, described.trained_layers
            members = [
                Member(DeepTagger(layers) if layers else Tagger(width), Classifier(width, len(senses)))
                for _ in range(described.members)
            ]
            heads = Heads(Scaler(width), members, senses, described.tagger_share)
            heads.load_state_dict(load((folder / _WEIGHTS).read_bytes()))
            if not all(weight.isfinite().all() for weight in heads.state_dict().values()):
                raise RuntimeError("some weights are not numbers")
        except (ValidationError, SafetensorError, RuntimeError, FileNotFoundError) as error:
            raise InputError(
                f"The model in {folder} is damaged ({str(error).splitlines()[0]}). Copy or train it again."
            ) from error
        return cls(heads, described.calibration, described.encoder)

    def save(self, folder: Path | str) -> None:
        """Writes two files into the folder, and leaves any others there alone."""
        heads, tagger = self._heads, self._heads.members[0].tagger
        described = _Description(
            encoder=self._trunk,
            senses=heads.senses,
            members=len(heads.members),
            tagger_share=heads.tagger_share,
            trained_layers=tagger.shape if isinstance(tagger, DeepTagger) else None,
            calibration=self._calibration,
        )
        weights = {name: weight.half().cpu() for name, weight in heads.state_dict().items()}
        files = {_WEIGHTS: save(weights), _DESCRIPTION: described.model_dump_json().encode() + b"\n"}
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():  # A full disk must not cost the model that was there.
            Path(folder, f"{name}.part").write_bytes(content)
        for name in files:
            Path(folder, f"{name}.part").replace(Path(folder, name))

    @property
    def senses(self) -> tuple[str, ...]:
        return self._heads.senses

    def fits(self, encoder: Encoder) -> bool:
        """Whether the encoder has the weights and the cut that this model was trained on."""
        return encoder.fingerprint == self._trunk.fingerprint

    def encoder_settings(self, given: EncoderSettings) -> EncoderSettings:
        """The settings of this model's encoder. A name that is not the default stays: it may be a copy."""
        own: dict[str, object] = {"layers": self._trunk.layers, "int8": self._trunk.int8 and given.int8}
        if given.name == EncoderSettings().name:
            own["name"] = self._trunk.name
        return given.model_copy(update=own)

    def threshold(self, precision: float) -> float:
        """The confidence from which spans are shown, so that this share of them is right."""
        return self._calibration.threshold(precision)

    def tag(self, texts: Iterable[str], encoder: Encoder, settings: SpanSettings) -> Iterator[Tagging]:
        """In order and in bounded memory."""
        threshold = self.threshold(settings.precision)
        return (self._tagging(found, threshold) for found in self._find(texts, encoder))

    def _tagging(self, found: list[Found], threshold: float) -> Tagging:
        confidence = self._calibration.confidence
        candidates = tuple(replace(span, score=float(confidence(span.score))) for span, _ in found)
        sure = np.prod([abs(2 * span.score - 1) for span in candidates])
        gaps = [np.ptp(confidence(by_member)) for _, by_member in found]
        shown = tuple(span for span in candidates if span.score >= threshold)
        return Tagging(shown, float(1 - sure), float(max(gaps, default=0)), candidates)

    def _find(self, texts: Iterable[str], encoder: Encoder) -> Iterator[list[Found]]:
        if not self.fits(encoder):
            raise InputError(
                f"This span model was trained on {self._trunk.layers} layers of {self._trunk.name}, and the "
                f"encoder in use ({encoder.settings.layers} layers of {encoder.settings.name}) differs. Set "
                "ALTLAS_ENCODER__NAME to the model's encoder, or train on this one with `altlas train`."
            )
        heads = self._heads
        sheets = (
            make_sheet(group, encoder.tokens(group), heads.scaler, heads.deep) for group in in_groups(texts)
        )
        return chain.from_iterable(map(heads.find, sheets))
