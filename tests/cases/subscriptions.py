from tests.cases import USER, Call

_ONE = "/v1/subscriptions/{name}"


def populate(world):
    world.admin.call("PUT", "/v1/subscriptions/warehouse", {"user_id": USER})


CALLS = {
    f"PUT {_ONE}": Call("warehouse", lambda _ids: {"user_id": USER}),
    f"PATCH {_ONE}": Call("warehouse", lambda _ids: {"after": 0, "position": 0}),
    "GET /v1/subscriptions": Call(),
    f"DELETE {_ONE}": Call("warehouse"),
}
