"""The TypeScript SDK: its own tests and examples against a real server, and its package."""

import inspect
import json
import os
import re
import shutil
import subprocess
from random import Random

import pytest

import ledger
from ledger.client.calls import Call, Namespace
from ledger.wire.secrets import mask
from ops.generate_typescript import FOLDER, generate
from tests.client.test_coverage import WITHOUT_A_CALL
from tests.docs.pages import ROOT, examples
from tests.support.secrets import HARMLESS, MARKED, clear, jumbles

PACKAGE = FOLDER.parents[1]
TESTS = sorted(one.stem for one in PACKAGE.glob("test/*.test.ts"))


def run(*command, folder, **variables):
    done = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def node(*arguments, folder, tenant, **variables):
    server = {"LEDGER_URL": tenant.url, "LEDGER_API_KEY": tenant.key}
    return run("node", *arguments, folder=folder, **server, **variables)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A copy, since two workers may build at once. The manual's code is compiled with it."""
    if not (PACKAGE / "node_modules").is_dir() and not os.environ.get("CI"):
        pytest.skip("`make test` installs the tools where there is npm")
    folder = tmp_path_factory.mktemp("typescript") / "package"
    shutil.copytree(PACKAGE, folder, ignore=shutil.ignore_patterns("node_modules", "dist", "build"))
    (folder / "node_modules").symlink_to(PACKAGE / "node_modules")
    page = examples(ROOT / "docs/guides/typescript.md", "ts")
    (folder / "examples/manual.ts").write_text("".join(one.code for one in page))
    run("npm", "pack", "--offline", folder=folder)
    run("node_modules/.bin/tsc", "-p", "test", folder=folder)
    return folder


def python_calls():
    client = ledger.Client("http://ledger.test")
    names = [name for name, _ in inspect.getmembers(ledger.Client, lambda it: isinstance(it, Call))]
    for name, namespace in vars(client).items():
        if isinstance(namespace, Namespace):
            names += [f"{name}.{one}" for one in dir(namespace) if not one.startswith("_")]
    return [re.sub(r"_(.)", lambda found: found[1].upper(), name) for name in names]


def test_the_generated_files_are_fresh():
    for path, text in generate().items():
        assert path.read_text(encoding="utf-8") == text, "run: python -m ops.generate_typescript"


def test_the_package_has_the_releases_version():
    assert json.loads((PACKAGE / "package.json").read_text())["version"] == ledger.__version__


@pytest.mark.parametrize("name", TESTS)
def test_in_node(built, tenant, name):
    wanted = json.dumps({"calls": python_calls(), "withoutACall": [*WITHOUT_A_CALL]})
    said = node(f"build/test/{name}.js", folder=built, tenant=tenant, LEDGER_TEST_WANTED=wanted)
    assert re.search(r"pass [1-9]", said), said


def test_both_sdks_mask_alike(built, tmp_path):
    texts = [*map(clear, MARKED), *HARMLESS, *jumbles(Random(2), 1000)]
    (tmp_path / "texts.json").write_text(json.dumps(texts))
    script = """
        import { readFileSync } from "node:fs";
        import { mask } from "./dist/secrets.js";
        console.log(JSON.stringify(JSON.parse(readFileSync(process.argv[1])).map(mask)));
    """
    said = run("node", "--input-type=module", "-e", script, tmp_path / "texts.json", folder=built)
    assert json.loads(said) == [list(mask(text)) for text in texts]


def test_the_middlewares_example_and_the_manual_run(built, tenant):
    assert "Peanuts make me ill" in node("build/examples/vercel-ai.js", folder=built, tenant=tenant)
    node("build/examples/manual.js", folder=built, tenant=tenant)
    assert len(tenant.get("/v1/decisions")["items"]) == 1


def test_the_package_works_elsewhere_with_nothing_beside_it(built, tenant, tmp_path):
    (tmp_path / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--offline", "--no-audit", *built.glob("*.tgz"), folder=tmp_path)
    assert [one.name for one in tmp_path.glob("node_modules/[!.]*")] == ["cognition-ledger"]
    shutil.copy(built / "examples/refund.ts", tmp_path)
    compiler = built / "node_modules/.bin/tsc"
    run(compiler, "--strict", "--module", "nodenext", "refund.ts", folder=tmp_path)
    said = node("refund.js", folder=tmp_path, tenant=tenant)
    assert "rested on gold, which is now superseded" in said
