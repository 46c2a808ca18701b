"""Values that an env file's reader has passed on with its syntax left in."""

import pytest
from click.testing import CliRunner

import ledger
from ledger.cli.main import ledger as command_line
from ledger.settings import Settings, read_settings

LEFTOVERS = {
    '"{}"': "quotes",
    "'{}'": "quotes",
    "{} # the real one": "a comment",
    "{}\t#see /etc/notes": "a comment",
    "${{HOME}}/{}": "a variable",
    "{}\r": "a line end",
}
SECRETS = ["jwt_secret", "metrics_token"]
# These are read as JSON, which has none of that syntax.
JSON = ["signal_half_life_hours", "memory_decay_days", "mcp_allowed_origins", "extractor_options"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("form", "named"), LEFTOVERS.items())
def test_every_setting_refuses_it_by_name_and_without_its_value(monkeypatch, form, named):
    for name in Settings.model_fields.keys() - SECRETS:
        variable = f"LEDGER_{name.upper()}"
        with monkeypatch.context() as patch:
            patch.setenv(variable, form.format("hush"))
            with pytest.raises(ledger.ValidationError) as caught:
                read_settings()
        said = str(caught.value)
        assert name in said.lower() and "hush" not in said
        assert named in said or name in JSON


@pytest.mark.parametrize(
    "home", ['"/var/ledger"', '""', "data # here", "${HOME}/x", "$HOME/x", "x/$USER", "%APPDATA%"]
)
def test_no_ledger_is_made_in_a_folder_of_that_name(tmp_path, monkeypatch, home):
    monkeypatch.setenv("LEDGER_HOME", home)
    result = CliRunner().invoke(command_line, ["migrate"])
    assert result.exit_code == 2 and "LEDGER_HOME" in result.stderr
    with pytest.raises(ledger.ValidationError, match="LEDGER_HOME"):
        ledger.open()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", SECRETS)
def test_a_variables_name_is_no_secret(monkeypatch, name):
    monkeypatch.setenv(f"LEDGER_{name.upper()}", "${THE_SECRET_OF_THE_PRODUCTION_SERVERS}")
    with pytest.raises(ledger.ValidationError, match="a variable"):
        read_settings()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("user", "O'Brien"),
        ("project", "C# tools, issue #12"),
        ("project", "#general"),
        ("database_url", "postgresql://u:pa$word@h/db"),
        ("jwt_secret", "'any # text ${at} all, of 32 characters'"),
        ("home", "James' files/US$ #2"),
    ],
)
def test_ordinary_values_with_such_characters_are_kept(monkeypatch, name, value):
    monkeypatch.setenv(f"LEDGER_{name.upper()}", value)
    assert str(getattr(read_settings(), name)).endswith(value)


def test_a_folder_that_exists_or_is_given_in_code_may_have_any_name(tmp_path, monkeypatch):
    monkeypatch.setenv("LEDGER_HOME", '"old" # ${X}/new')
    assert Settings(home="$given").home == tmp_path / "$given"
    (tmp_path / '"old" # ${X}').mkdir()
    assert read_settings().home == tmp_path / '"old" # ${X}' / "new"
