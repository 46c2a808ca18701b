"""How a task hands what it has worked out to the write that ends it."""

from typing import Generic, TypeVar

T = TypeVar("T")


class Findings(Generic[T]):
    """What a task has worked out, for the write that ends it.

    A retry may find otherwise and is still the same request, so a receipt sees only `text`.
    """

    text = "findings"

    def __init__(self, value: T) -> None:
        self.value = value
