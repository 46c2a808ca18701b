"""A reverse proxy on loopback that serves a site under a prefix, and rewrites nothing else."""

from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


@contextmanager
def under_prefix(site_url, prefix, port=0):
    """Gives the site's address as a browser sees it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            if not self.path.startswith(f"{prefix}/"):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            site = HTTPConnection(site_url.removeprefix("http://"))
            site.request(self.command, self.path.removeprefix(prefix), body, dict(self.headers))
            reply = site.getresponse()
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                if name != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.read())
            return site.close()

        do_GET = do_POST  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{prefix}"
        finally:
            server.shutdown()
