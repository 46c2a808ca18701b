"""The framework's limit: a Litestar route that only parses an assertion, on the same server."""

import sys

from litestar import Litestar, get, post
from msgspec import Struct

from ledger.server import serve
from ledger.service.process.process_tuning import collect_less_often


class Assertion(Struct):
    subject: str
    predicate: str
    value: str
    confidence: float = 0.85


@post("/v1/assertions", status_code=204)
async def parse(data: Assertion) -> None:
    return None


@get("/ready")
async def ready() -> None:
    return None


def create_app() -> Litestar:
    collect_less_often()
    return Litestar([parse, ready], openapi_config=None)


if __name__ == "__main__":
    serve("127.0.0.1", int(sys.argv[1]), 1, "ops.bench.limit:create_app")
