from tests.cases import Call

# No test here suspends a threshold or erases after this, so it is never looked up or called.
_NEW = {"url": "https://receiver.invalid/", "types": ["reflex.suspended"]}


def populate(_world):
    """A webhook holds nothing of Ines's, and a server that runs jobs would call it."""


def _register(world):
    world.ids["webhook"] = world.admin.post("/v1/webhooks", _NEW)["id"]


CALLS = {
    "POST /v1/webhooks": Call(given=lambda _ids: _NEW),
    "GET /v1/webhooks": Call(prepare=_register),
    "DELETE /v1/webhooks/{id}": Call("webhook", prepare=_register),
}
