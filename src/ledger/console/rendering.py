"""Templates. Jinja is loaded when the first page is shown, and it escapes every value."""

from functools import cache
from typing import TYPE_CHECKING

from ledger.console import wording
from ledger.console.pages import SECTIONS
from ledger.console.visit import Shown, Visit, url
from ledger.domain.intake.review import remedies_for
from ledger.wire.version import __version__

if TYPE_CHECKING:
    from jinja2 import Environment


def render(shown: Shown, root: str, visit: Visit | None = None) -> str:
    template = _environment().get_template(shown.template)
    page = template.render(shown.context, root=root, visit=visit)
    return page.encode(errors="backslashreplace").decode()


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("ledger.console"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(url=url, version=__version__, sections=SECTIONS)
    environment.globals.update(remedies_for=remedies_for)
    environment.filters.update(wording.FILTERS)
    return environment
