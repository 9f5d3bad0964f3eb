"""Settings of the data maps and their queues."""

from pydantic import BaseModel, ConfigDict


class MapSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    seed: int = 0
