"""Every setting. Each is read from the variable `LEDGER_` plus its name in capitals."""

import os
from functools import cached_property
from pathlib import Path
from typing import Annotated

import platformdirs
import pydantic
from pydantic import Field, FilePath, PositiveFloat, PositiveInt, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from ledger.domain.core.inputs import Limits
from ledger.settings import leftovers
from ledger.settings.access import AccessSettings
from ledger.settings.audit import AuditSettings
from ledger.settings.extraction import ExtractionSettings
from ledger.settings.knowledge import KnowledgeSettings
from ledger.settings.operations import OperationsSettings
from ledger.settings.recall import RecallSettings
from ledger.wire.errors import ValidationError
from ledger.wire.signals import SignalType

_DEFAULT = Limits()
_CHOSEN_SECRETS = ("jwt_secret", "metrics_token")
_Hours = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Settings(
    BaseSettings,
    AccessSettings,
    AuditSettings,
    ExtractionSettings,
    KnowledgeSettings,
    OperationsSettings,
    RecallSettings,
):
    model_config = SettingsConfigDict(env_prefix="LEDGER_", env_ignore_empty=True)

    home: Path = Field(
        default_factory=lambda: platformdirs.user_data_path("cognition-ledger", appauthor=False),
        description="The folder for the SQLite file and the signing key. Only its owner can read "
        "it. By default, it is in your user data folder.",
    )
    database_url: str | None = Field(
        default=None,
        repr=False,
        description="A `postgresql://` URL, to use PostgreSQL 15 or newer. Leave it unset to use "
        "SQLite.",
    )
    pool_size: PositiveInt = Field(
        default=8,
        description="How many database connections each process may open, besides one for writes "
        "and one for `/ready`.",
    )
    lock_timeout_seconds: PositiveFloat = Field(
        default=10, description="How long a request may wait for a lock or a connection."
    )
    statement_timeout_seconds: PositiveFloat = Field(
        default=30, description="How long one statement may run on PostgreSQL."
    )
    queue_size: PositiveInt = Field(
        default=2000,
        description="How many writes may wait in one process. As many reads may wait, and as many "
        "tasks, such as recalls. One tenant may fill half of each queue.",
    )

    max_request_bytes: PositiveInt = Field(
        default=8 * 1024 * 1024,
        description="The largest body of a request. A body may also hold at most a million lists "
        "and objects, or 1,000 times `LEDGER_MAX_BATCH_ITEMS` if that is more.",
    )
    max_batch_items: PositiveInt = Field(
        default=_DEFAULT.batch_items, description="The most items in any list of a request."
    )
    max_text_bytes: PositiveInt = Field(
        default=_DEFAULT.text_bytes, description="The largest value or text."
    )
    # Four names must fit in one PostgreSQL index entry, of about 2,700 bytes.
    max_name_bytes: int = Field(
        default=_DEFAULT.name_bytes,
        ge=128,
        le=640,
        description="The longest name, such as a subject or a user's id. It can be at most 640, "
        "so that names fit in a database index.",
    )
    max_nesting: int = Field(
        default=_DEFAULT.nesting, ge=1, le=200, description="How deeply a JSON value may be nested."
    )

    mask_secrets: bool = Field(
        default=True,
        description="Whether passwords, keys and card numbers in conversations are masked before "
        "they are stored.",
    )
    signal_half_life_hours: dict[SignalType, _Hours] = Field(
        default_factory=dict,
        description='How fast each type of new signal fades, as in `{"frustration": 12}`. A type '
        "that you leave out halves in 24 hours.",
    )

    @field_validator("*", mode="before")
    @classmethod
    def _without_leftovers(cls, value: object, info: ValidationInfo) -> object:
        name = str(info.field_name)
        if isinstance(value, str) and value == os.environ.get(f"LEDGER_{name.upper()}"):
            if cls.model_fields[name].annotation in (Path, Path | None, FilePath | None):
                leftovers.refuse_in_path(value)
            elif name in _CHOSEN_SECRETS:
                leftovers.refuse_in_secret(value)
            else:
                leftovers.refuse_in_value(value)
        return value

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator("database_url")
    @classmethod
    def _postgres(cls, url: str | None) -> str | None:
        if url is not None and not url.startswith(("postgresql://", "postgres://")):
            raise ValueError("must start with postgresql://; leave it unset to use SQLite")
        return url

    @property
    def checkpoints(self) -> Path:
        return self.checkpoint_folder or self.home / "checkpoints"

    @property
    def erasures(self) -> Path:
        return self.erasure_folder or self.home / "erasures"

    @cached_property
    def limits(self) -> Limits:
        return Limits(
            self.max_batch_items, self.max_text_bytes, self.max_name_bytes, self.max_nesting
        )


def read_settings() -> Settings:
    """Read the environment. A bad variable is named, and its value, maybe a password, is not."""
    try:
        return Settings()
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        raise ValidationError(first["msg"], field=f"LEDGER_{first['loc'][0]}".upper()) from None
    except SettingsError as error:
        raise ValidationError(f"{error}: expected JSON") from None
