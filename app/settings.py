"""Settings, from MASTERFILE_* variables and then masterfile.toml in the working folder."""

import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, FilePath, PositiveInt, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, TomlConfigSettingsSource

from app.errors import BadInput
from app.limits import MOST_DAYS

Limit = Annotated[Decimal, Field(ge=0, max_digits=12, decimal_places=2)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MASTERFILE_", env_ignore_empty=True, toml_file="masterfile.toml")

    backend: Literal["embedded", "cluster"] = "embedded"
    data: Path = Path("masterfile-data")

    # How many days old a licence, DEA registration or exclusion list may be, and still count towards "eligible".
    eligibility_max_age_days: int = Field(90, ge=0, le=MOST_DAYS)

    # At "info", `serve` also logs each event that it adds to the audit trail.
    log_level: Literal["info", "warning", "error"] = "warning"
    # The folder of the audit trail's Parquet files. By default, "archive" in the data folder.
    audit_archive: Path | None = None

    # A folder, or a URI such as s3://bucket/path, for the files of activity. By default, "activity" in the data folder.
    activity_store: str = ""
    # What one process may use to take in or query activity.
    activity_memory_mb: int = Field(2048, ge=512)
    # A payment is reportable from the first, and any is once a year's from one payer are above the second.
    spend_payment_limit: Limit = Decimal(10)
    spend_annual_limit: Limit = Decimal(100)
    # The same two, for each year that has its own.
    spend_limits: dict[int, tuple[Limit, Limit]] = {}

    # The keyspace, the consumer group, and the start of the topics' and the index's names.
    namespace: str = Field("masterfile", pattern=r"^[a-z][a-z0-9_]{0,39}$")

    kafka_servers: str = "127.0.0.1:9092"
    kafka_partitions: int = Field(4, ge=1, le=256)
    kafka_replicas: PositiveInt | None = None
    kafka_session_seconds: int = Field(15, ge=6, le=60)
    kafka_tls: bool = False
    kafka_ca_file: FilePath | None = None
    kafka_username: str = ""
    kafka_password: SecretStr = SecretStr("")
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"

    cassandra_hosts: str = "127.0.0.1"
    cassandra_port: int = 9042
    cassandra_replicas: PositiveInt | None = None
    cassandra_tls: bool = False
    cassandra_ca_file: FilePath | None = None
    cassandra_username: str = ""
    cassandra_password: SecretStr = SecretStr("")

    search_url: str = Field(
        "http://127.0.0.1:9200", pattern=r"^https?://[^,/@]+:\d+[^,@]*(,https?://[^,/@]+:\d+[^,@]*)*$"
    )
    search_ca_file: FilePath | None = None
    search_username: str = ""
    search_password: SecretStr = SecretStr("")

    @model_validator(mode="after")
    def _ca_files_need_tls(self) -> Self:
        """Or someone who named a certificate would believe that a plain connection was secured."""
        for name, ca_file, tls in (
            ("kafka", self.kafka_ca_file, self.kafka_tls),
            ("cassandra", self.cassandra_ca_file, self.cassandra_tls),
            ("search", self.search_ca_file, self.search_url.startswith("https")),
        ):
            if ca_file and not tls:
                raise ValueError(f"{name}_ca_file is set, but TLS is not turned on for {name}")
        return self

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
