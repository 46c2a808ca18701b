"""The page on which a user lets an OAuth client in, by giving a ledger key."""

from functools import partial

import jinja2
from mcp.server.auth.provider import AuthorizationParams, construct_redirect_uri
from mcp.shared.auth import OAuthClientInformationFull
from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from ledger.service.access import grants
from ledger.service.engine.ledger import Ledger
from ledger.wire.errors import AuthenticationError, ForbiddenError
from ledger.wire.time import MINUTE

PATH = "/authorize/consent"

_LIFE = 15 * MINUTE
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; "
    "frame-ancestors 'none'; base-uri 'none'",
}
_PAGE = jinja2.Environment(autoescape=True).from_string("""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Connect to Cognition Ledger</title>
<style>
  :root { color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif }
  main { max-width: 30rem; margin: 4rem auto; padding: 0 1rem; overflow-wrap: anywhere }
  input, button { font: inherit; padding: .5rem 1rem; box-sizing: border-box }
  input { width: 100%; margin: .25rem 0 1rem }
  [role=alert] { border-left: .25rem solid #d33; padding-left: .75rem }
</style>
<main>
<h1>Connect to Cognition Ledger</h1>
{% if asked %}
<p>An app that calls itself <b><bdi>{{ asked.client_name or "nothing" }}</bdi></b> asks to use
{% if holder %}the memory of <b><bdi>{{ holder.user_id }}</bdi></b>, in the tenant
<b><bdi>{{ holder.tenant }}</bdi></b>. It can
{{ "read it," if holder.credential.role == "reader" else "read and change it," }}
{% if holder.credential.bound.agent_id %}as the agent
<b><bdi>{{ holder.credential.bound.agent_id }}</bdi></b>,{% endif %}
until your key is revoked.</p>
{% if holder.credential.bound.user_id is none %}
<p role="alert">This key has no user, so it connects the server's local user. For another's memory,
use a key from <code>ledger keys create --user NAME</code>.</p>
{% endif %}
{% else %}the memory of your key's user. The next page names them, before you allow it.</p>
{% endif %}
<p>Access goes to <b>{{ destination }}</b>. Go on only if you began this there.</p>
{% endif %}
{% if fault %}<p role="alert">{{ fault }}</p>{% endif %}
{% if asked %}
<form method="post">
  {% if holder %}
  <input name="key" type="hidden" value="{{ key }}">
  <button name="answer" value="allow">Allow</button>
  {% else %}
  <label for="key">Your ledger key</label>
  <input id="key" name="key" type="password" autocomplete="off" required autofocus>
  <button name="answer" value="continue">Continue</button>
  {% endif %}
  <button name="answer" value="deny" formnovalidate>Deny</button>
</form>
{% endif %}
</main>
</html>
""")


class _Asked(BaseModel):
    client_id: str
    client_name: str | None
    params: AuthorizationParams
    expires_at: int


def path_for(
    ledger: Ledger, client: OAuthClientInformationFull, params: AuthorizationParams
) -> str:
    asked = _Asked(
        client_id=client.client_id,
        client_name=client.client_name,
        params=params,
        expires_at=ledger.clock() + _LIFE,
    )
    return f"{PATH}?request={grants.seal(ledger, 'consent', asked.model_dump_json().encode())}"


async def respond(ledger: Ledger, issuer: str, request: Request) -> Response:
    """No cookie is involved, so another site cannot consent for a user: it lacks the key."""
    sealed = grants.unseal(ledger, "consent", request.query_params.get("request", ""))
    asked = _Asked.model_validate_json(sealed) if sealed else None
    if asked is None or asked.expires_at <= ledger.clock():
        return _page(
            None, "This request is not valid, or has expired. Begin again in the app.", 400
        )
    if request.method != "POST":
        return _page(asked, None, 200)
    form = await request.form()
    if form.get("answer") == "deny":
        return _back(asked, error="access_denied", iss=issuer)
    key, kept = str(form.get("key", "")).strip(), asked.params.model_dump_json()
    try:
        if form.get("answer") == "continue":
            holder = await ledger.in_thread(partial(grants.holder_of, ledger, key))
            return _page(asked, None, 200, holder=holder, key=key)
        code = await ledger.in_thread(partial(grants.consent, ledger, key, asked.client_id, kept))
    except (AuthenticationError, ForbiddenError) as error:
        return _page(asked, f"Not connected: {error}.", 403)
    return _back(asked, code=code, iss=issuer)


def _page(asked: _Asked | None, fault: str | None, status: int, **shown: object) -> Response:
    uri = asked.params.redirect_uri if asked else None
    destination = uri and f"{uri.scheme}://{uri.host or ''}"
    page = _PAGE.render(asked=asked, destination=destination, fault=fault, **shown)
    return HTMLResponse(page, status, _HEADERS)


def _back(asked: _Asked, **answer: str) -> Response:
    params = asked.params
    url = construct_redirect_uri(str(params.redirect_uri), **answer, state=params.state)
    return RedirectResponse(url, 303, _HEADERS)
