"""A service that hears when a conflict is waiting. It needs `pip install standardwebhooks`."""

from http.server import BaseHTTPRequestHandler, HTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

import ledger


class Receiver(HTTPServer):
    client: ledger.Client
    secret: str


class Handler(BaseHTTPRequestHandler):
    server: Receiver

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        try:
            message = Webhook(self.server.secret).verify(body, dict(self.headers))
        except WebhookVerificationError:
            self.send_error(401)
            return
        if message["type"] == "conflict.waiting":
            # The message has only an id. What it is about is read with the service's own key.
            item = self.server.client.intake.get(message["data"]["id"])
            print(f"{item.subject} {item.predicate}: {item.existing_value} or {item.value}?")
        self.send_response(204)
        self.end_headers()


def main() -> None:
    settings = {"webhook_allowed_hosts": "127.0.0.1"}
    with (
        Receiver(("127.0.0.1", 0), Handler) as receiver,
        ledger.open(":memory:", embedder=None, settings=settings) as client,
    ):
        url = f"http://127.0.0.1:{receiver.server_port}/hooks"
        receiver.client = client
        receiver.secret = client.webhooks.create(url, ["conflict.waiting"]).secret or ""

        client.predicates.declare("location", "one")
        for city in ("Ghent", "Tartu"):
            client.memory.store("user:ines", "location", city, agent_id="scout")

        receiver.timeout = 60
        receiver.handle_request()


if __name__ == "__main__":
    main()
