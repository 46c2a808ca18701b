from tests.cases import SUBJECT, USER, Call


def populate(_world):
    """Audit has no kind of record: it reads those of the others."""


_OWN_ORIGIN = "each tenant has its own origin and key"

CALLS = {
    "GET /v1/decisions/{id}/replay": Call("decision", lambda _ids: {"subject": SUBJECT}),
    "GET /v1/memories/{id}/replay": Call("memory"),
    "GET /v1/assertions/{id}/impact": Call("belief"),
    "GET /v1/checkpoint": Call(differs=_OWN_ORIGIN),
    "GET /v1/proofs/inclusion": Call(given=lambda _ids: {"position": 1}),
    "GET /v1/proofs/consistency": Call(given=lambda _ids: {"from": 1}),
    "GET /v1/exports": Call(given=lambda _ids: {"user_id": USER}, differs=_OWN_ORIGIN),
}
