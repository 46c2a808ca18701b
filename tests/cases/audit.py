from tests.cases import SUBJECT, Call


def populate(_world):
    """Audit has no kind of record: it reads those of the others."""


CALLS = {
    "GET /v1/decisions/{id}/replay": Call("decision", lambda _ids: {"subject": SUBJECT}),
    "GET /v1/assertions/{id}/impact": Call("belief"),
}
