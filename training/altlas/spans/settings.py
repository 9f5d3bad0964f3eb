"""Settings of the span models."""

from pydantic import BaseModel, ConfigDict


class SpanSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    precision: float = 0.8
