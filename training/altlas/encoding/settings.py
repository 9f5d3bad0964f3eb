"""Settings of the encoder."""

from pydantic import BaseModel, ConfigDict


class EncoderSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = "FacebookAI/roberta-base"
