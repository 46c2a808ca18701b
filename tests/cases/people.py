from tests.cases import USER, Call


def populate(world):
    # Each of a user's agents reads the profile, so it is no secret from Ines's other agent.
    world.admin.post("/v1/users/profiles", {"user_id": USER, "email": "i@example.org"})


CALLS = {
    "POST /v1/users/profiles": Call(
        given=lambda _ids: {"user_id": "odo", "email": "o@example.org"}
    ),
    "GET /v1/users/profiles": Call(differs="a profile belongs to no agent"),
}
