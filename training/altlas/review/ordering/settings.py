"""Settings of the task order and of adaptive overlap."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

StrategyName = Literal["random", "uncertainty", "disagreement", "cartography", "rare-label"]


class OrderSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    strategy: StrategyName | None = Field(
        default=None, description="What goes first; unset takes the best one for the kind of project."
    )
    seed: int = Field(default=0, ge=0, lt=2**32, description="Seeds all that is random in the order.")
    adaptive_overlap: bool = Field(
        default=False, description="Stop asking for votes on a settled task, and ask for more on open ones."
    )
    settled_at: float = Field(
        default=0.9, gt=0.5, lt=1, description="The probability at which a label counts as settled."
    )
    vote_budget: float = Field(
        default=0.65,
        gt=0,
        le=100,
        description="Doubtful labels get more votes until tasks average this share of the project's overlap.",
    )
    min_votes: int = Field(
        default=2, ge=1, le=100, description="The votes that adaptive overlap first asks for."
    )
    max_votes: int = Field(
        default=8, ge=1, le=100, description="The most votes that adaptive overlap asks for on one task."
    )
