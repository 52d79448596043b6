"""Settings, from MASTERFILE_* variables and then masterfile.toml in the working folder."""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, TomlConfigSettingsSource

from app.errors import BadInput


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MASTERFILE_", env_ignore_empty=True, toml_file="masterfile.toml")

    backend: Literal["embedded"] = "embedded"
    data: Path = Path("masterfile-data")

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, TomlConfigSettingsSource(settings_cls)


def load_settings() -> Settings:
    try:
        return Settings()
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"masterfile.toml is not valid TOML: {error}") from None
    except ValidationError as error:
        raise BadInput(f"Bad setting: {describe(error)}") from None


def describe(error: ValidationError) -> str:
    """What pydantic refused, without the values, which may be secrets."""
    return "; ".join(f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}" for fault in error.errors())
