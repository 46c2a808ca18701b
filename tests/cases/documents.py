from tests.cases import MARKER, USER, Call

_TEXT = f"# {MARKER}\n{MARKER} frames\n# Wax\n"


def populate(world):
    for text in (_TEXT + MARKER, _TEXT):
        body = {"text": text, "title": MARKER, "url": f"https://example.org/{MARKER}"}
        world.ines.call("PUT", f"/v1/documents/{MARKER}", body)


CALLS = {
    "PUT /v1/documents/{key}": Call(MARKER, lambda _ids: {"text": "a note", "user_id": USER}),
    "GET /v1/documents": Call(),
    "DELETE /v1/documents/{key}": Call(MARKER),
}
