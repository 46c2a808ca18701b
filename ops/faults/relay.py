"""A TCP relay on loopback whose connections can be cut at the worst moment."""

import socket
from contextlib import suppress
from threading import Event, Thread


class Relay:
    def __init__(self, target_port: int) -> None:
        self._target = ("127.0.0.1", target_port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._open: set[socket.socket] = set()
        self._trigger: bytes | None = None
        self._triggered = Event()
        Thread(target=self._accept, daemon=True).start()

    def lose_reply(self, to: bytes) -> None:
        """Pass on the next message that holds these bytes, and cut everything at its reply."""
        self._triggered.clear()
        self._trigger = to
        if not self._triggered.wait(120):
            raise TimeoutError(f"no {to!r} came through the relay")

    def cut(self) -> None:
        _shut(*self._open.copy())

    def close(self) -> None:
        _shut(self._listener)
        self._listener.close()
        self.cut()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                Thread(target=self._join, args=[self._listener.accept()[0]], daemon=True).start()

    def _join(self, client: socket.socket) -> None:
        with client, suppress(OSError), socket.create_connection(self._target) as target:
            for end in (client, target):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._open.add(client)
            doomed = Event()
            replies = Thread(target=self._reply, args=[target, client, doomed], daemon=True)
            replies.start()
            with suppress(OSError):
                while data := client.recv(65536):
                    if (trigger := self._trigger) and trigger in data:
                        self._trigger = None
                        doomed.set()
                    target.sendall(data)
            _shut(client, target)
            replies.join()
            self._open.discard(client)

    def _reply(self, target: socket.socket, client: socket.socket, doomed: Event) -> None:
        with suppress(OSError):
            while (data := target.recv(65536)) and not doomed.is_set():
                client.sendall(data)
        _shut(client, target)
        if doomed.is_set():
            self.cut()
            self._triggered.set()


def _shut(*sockets: socket.socket) -> None:
    for one in sockets:
        with suppress(OSError):
            one.shutdown(socket.SHUT_RDWR)
