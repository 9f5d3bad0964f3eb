"""Settings of the encoder."""

from pydantic import BaseModel, ConfigDict, Field


class EncoderSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(
        default="FacebookAI/roberta-base",
        min_length=1,
        description="A Hugging Face encoder, by name or folder.",
    )
    layers: int = Field(
        default=8, ge=1, description="How many of its layers run; a shallower encoder runs them all."
    )
    int8: bool = Field(
        default=True, description="Run BERT-like encoders in 8-bit integers on a CPU, which is faster."
    )
    threads: int = Field(default=0, ge=0, le=256, description="CPU threads; 0 takes torch's number.")
    cache_gigabytes: float = Field(
        default=6.0, ge=0, le=10_000, description="The cap on cached vectors; 0 turns the cache off."
    )
