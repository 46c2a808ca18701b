"""Writing with a webhook whose receiver is down, against writing with none."""

import socket
from functools import partial

from ops.bench.load import Load
from ops.bench.report import Report
from ops.bench.stage import Filled, Stage
from ops.installation import wait_until


def webhooks(stage: Stage, report: Report, _events: int) -> None:
    """Each measurement has a new webhook, since a new one retries most often."""
    ledger = Filled(stage, 0)
    ledger.env["LEDGER_WEBHOOK_ALLOWED_HOSTS"] = "127.0.0.1"
    with (
        socket.socket() as refusing,
        socket.create_server(("127.0.0.1", 0)) as hanging,
        ledger.serving() as server,
        ledger.client(server) as client,
    ):
        refusing.bind(("127.0.0.1", 0))
        write = ledger.settled_work(server, "write")

        def with_webhook(receiver: socket.socket) -> Load:
            body = {"url": f"http://127.0.0.1:{receiver.getsockname()[1]}/", "types": ["*"]}
            webhook = client.post("/v1/webhooks", json=body).raise_for_status().json()
            measured = write()
            wait_until(lambda: client.get("/v1/webhooks").json()["items"][0]["error"], "a failure")
            client.delete(f"/v1/webhooks/{webhook['id']}").raise_for_status()
            return measured

        write()  # The first run of a server is slower.
        without, refused, hung = stage.compare(
            write, partial(with_webhook, refusing), partial(with_webhook, hanging)
        )
    for name, measured in (("refuses connections", refused), ("never answers", hung)):
        ratio = measured.per_second / without.per_second
        report.at_least(f"Single assertions, with a webhook whose receiver {name}", ratio, 0.95)
