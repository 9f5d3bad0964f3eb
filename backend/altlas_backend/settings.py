"""Settings: the environment wins over `settings.toml` in the home folder, which wins over the defaults."""

from pathlib import Path

from pydantic_settings import BaseSettings, SettingsConfigDict

from altlas.cartography.settings import MapSettings
from altlas.encoding.settings import EncoderSettings
from altlas.spans.settings import SpanSettings


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ALTLAS_", env_nested_delimiter="__")

    home: Path = Path.home() / ".altlas"
    encoder: EncoderSettings = EncoderSettings()
    spans: SpanSettings = SpanSettings()
    maps: MapSettings = MapSettings()

    @property
    def cache(self) -> Path:
        return self.home / "cache"


def load_settings() -> Settings:
    return Settings()
