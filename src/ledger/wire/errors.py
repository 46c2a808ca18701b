"""Every way in which the ledger says no. Each is one HTTP status and one `code`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar, Self

from msgspec import Struct


class Problem(Struct):
    """An RFC 9457 problem document."""

    type: str
    title: str
    status: int
    detail: str
    code: str
    request_id: str


class LedgerError(Exception):
    """The base of all errors. `str(error)` names the field, where there is one, and the cause."""

    status: int = 500
    code: str = "internal"
    retryable: ClassVar[bool] = False

    def __init__(self, cause: str, *, field: str | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.field = field
        self.request_id: str | None = None
        self.retry_after: float | None = None

    def __str__(self) -> str:
        return f"{self.field}: {self.cause}" if self.field else self.cause

    @property
    def status_code(self) -> int:
        """`status`, under the name that HTTP libraries give it."""
        return self.status

    def within(self, parent: str) -> Self:
        """Place the error inside a larger input, as in `items[3].value`."""
        if self.field is None:
            self.field = parent
        else:
            self.field = parent + ("" if self.field.startswith("[") else ".") + self.field
        return self


class ValidationError(LedgerError):
    """The input is wrong. Nothing was written."""

    status, code = 422, "invalid"


class MalformedError(ValidationError):
    """The body is not JSON."""

    status, code = 400, "malformed"


class TooLargeError(ValidationError):
    """The request is over the size limit."""

    status, code = 413, "too_large"


class AuthenticationError(LedgerError):
    """There is no valid credential."""

    status, code = 401, "unauthenticated"


class ForbiddenError(LedgerError):
    """The credential's role or scope does not allow this."""

    status, code = 403, "forbidden"


class NotFoundError(LedgerError):
    """No such record, or none that the caller may see."""

    status, code = 404, "not_found"


class ConflictError(LedgerError):
    """The write contradicts what is already recorded."""

    status, code = 409, "conflict"


class ErasedError(LedgerError):
    """This repeats a write whose result has since been erased."""

    status, code = 410, "erased"


class RateLimitError(LedgerError):
    """Too many requests. Try again after `retry_after` seconds."""

    status, code = 429, "rate_limited"
    retryable = True


class ServerError(LedgerError):
    """The ledger failed."""

    retryable = True


class UnavailableError(ServerError):
    """The ledger is overloaded or cannot reach its database."""

    status, code = 503, "unavailable"


@contextmanager
def naming(item: str) -> Iterator[None]:
    """A refusal within this is about that item of a batch."""
    try:
        yield
    except LedgerError as error:
        raise error.within(item) from None
