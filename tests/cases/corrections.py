from tests.cases import Call


def populate(_world):
    """Forgetting and correcting have no kind of record of their own."""


CALLS = {
    "POST /v1/forget": Call(given=lambda ids: {"id": ids["belief"]}),
    "POST /v1/correct": Call(given=lambda ids: {"id": ids["memory"], "value": "wax"}),
}
