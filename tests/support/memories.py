"""Short ways to write and recall memories with any client."""


def remember(api, content, **fields):
    return api.post("/v1/memories", {"content": content, **fields}, 201)


def remember_all(api, contents, **fields):
    items = [{"content": content, **fields} for content in contents]
    return api.post("/v1/memories/batch", {"items": items}, 201)["items"]


def recall(api, query, **fields):
    return api.post("/v1/recall", {"query": query, **fields}, 200)["items"]


def found(api, query, **fields):
    """The contents of the hits, which stay as strong as they were."""
    return [hit["content"] for hit in recall(api, query, reinforce=False, **fields)]


def again(api, memory):
    return api.get(f"/v1/memories/{memory['id']}")


def link(api, memory, other, status=201, **fields):
    return api.post(f"/v1/memories/{memory['id']}/links", {"to": other["id"], **fields}, status)


def links_of(api, memory):
    return {one["id"]: one["strength"] for one in api.items(f"/v1/memories/{memory['id']}/links")}
