"""Settings. From weakest to strongest: defaults, `settings.toml`, the environment, a project's own table."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from altlas.cartography.settings import MapSettings
from altlas.encoding.settings import EncoderSettings
from altlas.errors import InputError
from altlas.review.ordering.settings import OrderSettings
from altlas.spans.settings import SpanSettings

_PER_PROJECT = {"curators", "connectives", "hierarchy", "rounds", "spans", "maps", "order"}


class RoundSettings(BaseModel):
    """Each is explained in `plugin_config/settings.toml`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    batch_size: int = Field(default=50, ge=1)
    quiet_seconds: float = Field(default=300, ge=0)
    poll_seconds: float = Field(default=300, gt=0)
    reconcile_hours: float = Field(default=24, ge=0)
    grace_hours: float = Field(default=48, ge=0)
    stored_predictions: int = Field(default=250_000, ge=0)
    blind_share: float = Field(default=0.1, ge=0, le=1)
    extra_votes: int = Field(default=2, ge=1, le=100)
    self_train: bool = True
    idle_seconds: float = Field(default=1800, ge=0)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ALTLAS_", env_nested_delimiter="__", env_ignore_empty=True)

    home: Path = Path("~/.altlas")
    label_studio_url: str = Field(default="", validation_alias="LABEL_STUDIO_URL")
    label_studio_api_key: SecretStr = Field(default=SecretStr(""), validation_alias="LABEL_STUDIO_API_KEY")
    auth: SecretStr = SecretStr("")
    public_url: str = ""
    studio_public_url: str = ""
    predict_seconds: float = Field(default=70, gt=0)
    curators: Annotated[tuple[str, ...], NoDecode] = ()
    connectives: Path | None = None
    hierarchy: Path | None = None
    rounds: RoundSettings = RoundSettings()
    encoder: EncoderSettings = EncoderSettings()
    spans: SpanSettings = SpanSettings()
    maps: MapSettings = MapSettings()
    order: OrderSettings = OrderSettings()

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], *_: Any, **sources: Any
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """Arguments win over the environment, but those under `written` yield to it."""
        own = dict(sources["init_settings"].init_kwargs)
        written = InitSettingsSource(settings_cls, own.pop("written", {}))
        return InitSettingsSource(settings_cls, own), sources["env_settings"], written

    @field_validator("home", "connectives", "hierarchy")
    @classmethod
    def _locate(cls, path: Path | None, info: ValidationInfo) -> Path | None:
        """Files are named from the home folder, since commands run anywhere."""
        home: Path = info.data.get("home", Path.cwd())
        return path and home / path.expanduser()

    @field_validator("curators", mode="before")
    @classmethod
    def _split(cls, curators: object) -> object:
        return curators.replace(",", " ").split() if isinstance(curators, str) else curators

    @field_validator("auth")
    @classmethod
    def _user_and_password(cls, auth: SecretStr) -> SecretStr:
        user, _, password = auth.get_secret_value().partition(":")
        if auth.get_secret_value() and not (user and password):
            raise ValueError("write it as USER:PASSWORD")
        return auth

    @property
    def cache(self) -> Path:
        return self.home / "cache"

    @property
    def credentials(self) -> tuple[str, str] | None:
        user, _, password = self.auth.get_secret_value().partition(":")
        return (user, password) if user else None


def load_settings(project: int | None = None) -> Settings:
    path = Path(os.environ.get("ALTLAS_HOME") or "~/.altlas").expanduser() / "settings.toml"
    try:
        written = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}") from error
    projects = written.pop("projects", {})
    own = projects.get(str(project), {}) if isinstance(projects, dict) else None
    if not isinstance(own, dict) or own.keys() - _PER_PROJECT:
        raise InputError(f"{path}: a [projects.N] table may set only {', '.join(sorted(_PER_PROJECT))}.")

    arguments: dict[str, Any] = own | {"written": written}
    try:
        return Settings(**arguments)
    except SettingsError as error:
        raise InputError(f"Bad setting in the environment: {error}") from None
    except ValidationError as error:
        # Only names and rules: a value may be a token.
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise InputError(f"Bad setting in {path} or an ALTLAS_ variable: {faults}") from None
