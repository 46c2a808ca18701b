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
    memory_importance: _Fraction = Field(
        default=0.5,
        description="The `importance` of a new memory that gives none, from 0 to 1. A higher one "
        "fades more slowly.",
    )
    memory_stability: _Fraction = Field(
        default=0.3,
        description="The `stability` of a new memory that gives none, from 0 to 1. A higher one "
        "fades more slowly.",
    )
    memory_decay_days: dict[MemoryType, _Days | None] = Field(
        default_factory=dict,
        description='The `decay_days` of each type of new memory, as in `{"episodic": 7, '
        '"semantic": null}`. With null, that type does not fade.',
    )
    consolidate_every_hours: _Days | None = Field(
        default=None,
        description="How often a server consolidates each tenant's memories. By default, never.",
    )

    recall_min_retention: _Fraction = Field(
        default=0,
        description="The `min_retention` of a recall that gives none. Memories that have faded "
        "below it are left out.",
    )
    recall_min_similarity: _Fraction = Field(
        default=0.3,
        description="The cosine similarity from which a record counts as close in meaning. Raise "
        "it for a model that scores unrelated texts high, as the E5 family does.",
    )
    recall_cache_megabytes: PositiveInt = Field(
        default=400,
        description="How much memory one process may use for search indexes. The index in use is "
        "kept even if it is larger.",
    )
    recall_exact_records: PositiveInt = Field(
        default=20_000,
        description="With pgvector, a scope that has more records than this is searched through "
        "an approximate index.",
    )

    embedder: str | Embed = Field(
        default="Xenova/all-MiniLM-L6-v2",
        description="The name or folder of the embedding model. With `none`, recall goes by "
        "keywords alone.",
    )
    embedder_url: str | None = Field(
        default=None,
        pattern=r"^https?://\S+$",
        repr=False,
        description="An OpenAI-compatible endpoint that serves the embedding model, in place of "
        "running it locally.",
    )
    embedder_api_key: SecretStr | None = Field(
        default=None, description="The API key for the embedder's endpoint."
    )
    embedder_wait_seconds: PositiveFloat = Field(
        default=2,
        description="How long a recall waits for an endpoint, or for your own function, to embed "
        "the query.",
    )
