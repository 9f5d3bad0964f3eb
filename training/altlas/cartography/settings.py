"""Settings of the data maps and their queues."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class MapSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    profile: Literal["fast", "paper"] = Field(
        default="fast", description="`fast` trains heads on cached vectors; `paper` fine-tunes the encoder."
    )
    level: int | None = Field(
        default=None,
        ge=1,
        le=10,
        description="The level of the hierarchy to map at. Unset, labels stay as they are.",
    )
    seed: int = Field(default=0, ge=0, lt=2**32, description="Seeds the models and the folds.")
    majority_epochs: int = Field(default=15, ge=2, le=100, description="Epochs of the majority-label model.")
    annotator_epochs: int = Field(
        default=5, ge=2, le=100, description="Epochs of the Annotator Embeddings model."
    )
    rare_share: float = Field(
        default=0.05, gt=0, le=0.5, description="A label is rare below this share, or with a single example."
    )
    low_agreement: float = Field(
        default=0.5,
        gt=0,
        lt=1,
        description="Agreement is low when the majority has at most this share of the votes.",
    )
    queue_length: int = Field(default=100, ge=1, le=100_000, description="The most entries in a queue.")
    rank_by: Literal["error", "confidence"] = Field(
        default="error",
        description="What orders the low-confidence queue: the error score or raw confidence.",
    )
