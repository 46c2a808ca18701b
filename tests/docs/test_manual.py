"""The manual's examples and the example agent run as they are written."""

import doctest
import inspect
import os
import runpy
import shlex
import subprocess
import sys

import pytest

import ledger
from ledger.client.calls import Namespace
from tests.docs.pages import PAGES, ROOT, examples, name_of

TUTORIAL = ROOT / "docs/tutorial.md"
_SHELL = f"""set -e
ledger() {{ {shlex.quote(sys.executable)} -m ledger "$@"; }}
curl() {{ command curl --silent --show-error --fail-with-body --noproxy '*' "$@"; }}
"""


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LEDGER_HOME", str(tmp_path / "home"))


def run_python(page, capsys):
    names = {"__name__": "__main__"}
    try:
        for example in examples(page, "python"):
            exec(compile("\n" * example.line + example.code, page, "exec"), names)
            check_output(example, capsys.readouterr().out)
    finally:
        for client in names.values():
            if isinstance(client, ledger.Client):
                client.close()


def run_shell(code, **variables):
    done = subprocess.run(
        ["bash", "-c", _SHELL + code], env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_output(example, printed):
    """In the manual's output, `...` stands for any text."""
    if example.output is not None:
        is_same = doctest.OutputChecker().check_output(example.output, printed, doctest.ELLIPSIS)
        assert is_same, f"the example at line {example.line} printed:\n{printed}"


def requests_on(page):
    return [one for one in examples(page, "sh") if one.code.startswith("curl ")]


def shell_on(name):
    return [one.code for one in examples(ROOT / "docs" / name, "sh")]


def test_the_tutorial_prints_what_it_says(capsys):
    _install, *commands = examples(TUTORIAL, "sh")
    assert all(one.output for one in [*examples(TUTORIAL, "python"), *commands])
    run_python(TUTORIAL, capsys)
    for command in commands:
        check_output(command, run_shell(command.code))


@pytest.mark.parametrize(
    "page", [one for one in PAGES if one != TUTORIAL and examples(one, "python")], ids=name_of
)
def test_a_pages_python_runs_in_order(page, api, monkeypatch, capsys):
    monkeypatch.setenv("LEDGER_URL", api.url)
    monkeypatch.setenv("LEDGER_API_KEY", api.key)
    run_python(page, capsys)


@pytest.mark.parametrize("page", list(filter(requests_on, PAGES)), ids=name_of)
def test_a_pages_requests_succeed_with_a_writers_key(page, api):
    key = api.cli("keys", "create", "--role", "writer").stdout.strip()
    for example in requests_on(page):
        check_output(example, run_shell(example.code.replace("localhost:8420", api.url), KEY=key))


def test_the_import_guides_sheets_are_imported(tmp_path):
    for sheet in examples(ROOT / "docs/guides/import.md", "csv"):
        (tmp_path / "facts.csv").write_text(sheet.code)
        run_shell(shell_on("guides/import.md")[0])
    with ledger.open(embedder=None) as client:
        assert client.assertions.query("Italy", valid_at="1990-01-01")[0].source == "import"
        assert client.decisions.calibration().count == 2


def test_the_audit_and_erasure_guides_commands_run():
    with ledger.open(embedder=None) as client:
        belief = client.assertions.create(subject="user:ines", predicate="plan", value="gold")
        decision = {"question": "refund", "choice": "yes", "confidence": 0.9}
        client.decisions.record([{"id": "refund-481", "evidence": [belief.id], **decision}])
    assert "gold" in run_shell(shell_on("guides/audit.md")[0])
    run_shell("".join(shell_on("guides/erasure.md")))
    assert "(2 erased)" in run_shell("ledger verify")
    assert "erased 0 records" in run_shell("".join(shell_on("guides/retention.md")))


def test_the_guide_lists_every_call():
    rows = (ROOT / "docs/guides/sdk.md").read_text(encoding="utf-8").splitlines()
    for name, namespace in vars(ledger.Client("http://ledger.test")).items():
        if isinstance(namespace, Namespace):
            (row,) = [row for row in rows if row.startswith(f"| `{name}` |")]
            calls = [one for one, _ in inspect.getmembers(namespace) if not one.startswith("_")]
            assert [one for one in calls if f"`{one}(" not in row] == []


def test_the_example_agent_earns_acting_alone(capsys):
    runpy.run_path(str(ROOT / "examples/support_agent.py"))["main"](":memory:")
    said = capsys.readouterr().out
    assert "is the first that the agent settles alone" in said
    assert "120 decisions rested on that" in said and "now it is superseded" in said
