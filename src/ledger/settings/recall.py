"""Settings of memories, recall and embeddings."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, SecretStr

from ledger.wire.memories import MemoryType

Embed = Callable[[list[str]], Any]
"""Gives one vector for each text, as lists of numbers or an array."""

_Fraction = Annotated[float, Field(ge=0, le=1)]
_Days = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class RecallSettings(BaseModel):
    memory_importance: _Fraction = 0.5
    memory_stability: _Fraction = 0.3
    memory_decay_days: dict[MemoryType, _Days | None] = Field(default_factory=dict)
    consolidate_every_hours: _Days | None = None

    recall_min_retention: _Fraction = 0
    recall_min_similarity: _Fraction = 0.3
    recall_cache_megabytes: PositiveInt = 400
    recall_exact_records: PositiveInt = 20_000

    embedder: str | Embed = "Xenova/all-MiniLM-L6-v2"
    embedder_url: str | None = Field(default=None, pattern=r"^https?://\S+$", repr=False)
    embedder_api_key: SecretStr | None = None
    embedder_wait_seconds: PositiveFloat = 2
