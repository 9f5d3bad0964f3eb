"""Settings of the span models."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Profile = Literal["fast", "paper"]


class SpanSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    precision: float = Field(
        default=0.8, ge=0, le=1, description="The share of shown spans that should be exactly right."
    )
    profile: Profile = Field(
        default="fast", description="`fast` trains small heads; `paper` trains two layers of the encoder."
    )
    seed: int = Field(default=0, ge=0, lt=2**32, description="Seeds the training.")
    taggers: int = Field(default=3, ge=1, le=10, description="The size of the ensemble.")
    epochs: int = Field(
        default=10, ge=1, le=1000, description="Epochs from scratch; a warm start takes half or less."
    )
    tagger_share: float = Field(
        default=0.6,
        ge=0,
        le=1,
        description="The taggers' share in a span's score; the rest is the candidate classifier's.",
    )
    coarse_weight: float = Field(
        default=0.75, ge=0, le=1, description="Weight of the coarse sense in the classifier's loss."
    )
    fine_weight: float = Field(
        default=0.25, ge=0, le=1, description="Weight of the fine sense in the classifier's loss."
    )
    none_weight: float = Field(
        default=1.0, gt=0, le=1, description="Weight of words outside spans in the final taggers' loss."
    )
    recall_none_weight: float = Field(
        default=0.01, gt=0, le=1, description="The same in the recall phase of self-training."
    )
    iterations: int = Field(
        default=2, ge=1, le=20, description="How often self-training labels the unlabelled texts."
    )
    relation_threshold: float = Field(
        default=0.33, ge=0, le=1, description="Self-training drops spans of lower confidence."
    )
    paragraph_threshold: float = Field(
        default=0.7, ge=0, le=1, description="While iterating, a text is used if all its spans reach this."
    )
    final_paragraph_threshold: float = Field(
        default=0.6, ge=0, le=1, description="The same for the final phase."
    )
    pool_size: int = Field(
        default=20_000, ge=1, le=1_000_000, description="Self-training reads at most this many texts."
    )
    held_out: float = Field(
        default=0.15, gt=0, le=0.5, description="The share of a project's tasks that the quality gate keeps."
    )
