"""What outside programs can rely on: routes, tools, commands, settings and the Python API."""

import inspect
import re
from enum import Enum
from importlib import import_module

import click

import ledger
from ledger.api import openapi
from ledger.cli.main import ledger as command_line
from ledger.settings import Settings
from ops.wiring import ROUTES

_ADAPTERS = ("langgraph", "openai_agents", "pydantic_ai")
_MANUAL = ("README.md", "docs/tutorial.md", "docs/guides/*.md", "docs/reference/*.md")
_LEAST = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_MOST = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
_PROSE = ("description", "summary", "title", "tags")


def snapshot():
    from ledger.mcp.tool_sets import TOOL_SETS

    python = {name: getattr(ledger, name) for name in ledger.__all__}
    for adapter in _ADAPTERS:
        module = import_module(f"ledger.{adapter}")
        python |= {f"{adapter}.{name}": getattr(module, name) for name in module.__all__}
    with ledger.open(":memory:") as client:
        python["client"] = client
        calls = dict(pair for name, one in python.items() for pair in _python(name, one))
    return {
        "http": _without_prose(openapi.document(ROUTES)),
        "roles": {f"{route.method} {route.path}": route.use_case.role for route in ROUTES},
        "tools": {
            prefix + name: _without_prose(tool.arguments.model_json_schema())
            for prefix, chosen in {"": "all", "memory/": "memory"}.items()
            for name, tool in TOOL_SETS[chosen].tools.items()
        },
        "commands": dict(_commands("ledger", command_line)),
        "settings": sorted(Settings.model_fields),
        "python": calls,
    }


def shown_names(names, checkout):
    """Those of the Python API that the checkout's manual or examples spell out, part by part."""
    code = [path.read_text() for path in checkout.glob("examples/*.py")]
    for page in (path for pattern in _MANUAL for path in checkout.glob(pattern)):
        code += re.findall(r"(?s)```.*?```|`[^`]+`", page.read_text())
    words = set(re.findall(r"\w+", " ".join(code)))
    return sorted(name for name in names if words.issuperset(name.split(".")))


def breaks(old, new):
    """What a program written against `old` could miss in `new`."""
    (offered, demanded), (offers, demands) = _facts(old), _facts(new)
    found = [f"removed: {one}" for one in offered - offers]
    for (place, rule), bound in demands.items():
        was = demanded.get((place, rule))
        if place not in offered or was == bound:
            continue
        if was is None or not (bound < was if rule in _LEAST else rule in _MOST and bound > was):
            found.append(f"narrowed: {place}: {rule} {bound}")
    return sorted(found)


def _facts(surface):
    """All that is offered, and each rule that a program must keep to in using it."""
    offers, demands = {f"setting {name}" for name in surface["settings"]}, {}
    components = surface["http"]["components"]["schemas"]

    def walk(place, schema, is_input):
        offers.add(place)
        if "$ref" in schema:
            schema = components[schema["$ref"].rpartition("/")[2]]
        for option in schema.get("anyOf", ()):
            walk(place, option, is_input)
        for kind in schema.get("enum") or filter(None, [schema.get("type")]):
            if is_input:
                offers.add(f"{place} as {kind}")
            elif "enum" not in schema:
                demands[place, f"may be {kind}"] = True
        if is_input:
            demands.update(
                {(place, k): schema[k] for k in (*_LEAST, *_MOST, "pattern") if k in schema}
            )
            demands.update({(place, f"needs {name}"): True for name in schema.get("required", ())})
        for name, field in schema.get("properties", {}).items():
            walk(f"{place}.{name}", field, is_input)
        for part in ("items", "additionalProperties"):
            if isinstance(schema.get(part), dict):
                walk(f"{place}[]", schema[part], is_input)

    for path, operations in surface["http"]["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            offers.add(route)
            demands[route, "role"] = surface["roles"].get(route)
            for one in operation.get("parameters", ()):
                walk(f"{route} {one['in']} {one['name']}", one["schema"], True)
                if one.get("required"):
                    demands[route, f"needs {one['name']}"] = True
            bodies = {"body": operation.get("requestBody", {}), **operation["responses"]}
            for name, body in bodies.items():
                for content in body.get("content", {}).values():
                    walk(f"{route} {name}", content["schema"], name == "body")
    for name, schema in surface["tools"].items():
        walk(f"tool {name}", schema, True)
    for name, call in (surface["commands"] | surface["python"]).items():
        offers.update([name, *(f"{name} takes {one}" for one in call["takes"])])
        demands.update({(name, f"needs {one}"): True for one in call["needs"]})
    return offers, demands


def _without_prose(value, is_names=False):
    if isinstance(value, list):
        return [_without_prose(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _without_prose(item, key == "properties" and not is_names)
        for key, item in value.items()
        if is_names or key not in _PROSE
    }


def _commands(name, command):
    takes, needs = [], []
    for one in command.params:
        spellings = one.opts + one.secondary_opts if isinstance(one, click.Option) else [one.name]
        takes += spellings + [f"{spellings[0]} {c}" for c in getattr(one.type, "choices", ())]
        needs += spellings[:1] if one.required else []
    yield name, {"takes": takes, "needs": needs}
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", subcommand)


def _base_of(thing):
    """Whose members are not ours to promise. A framework's many hooks change with its releases."""
    if isinstance(thing, type(Enum)):
        return str
    bases = getattr(thing, "__bases__", ())
    return next((one for one in bases if one.__module__.startswith("pydantic_ai")), object)


def _python(name, thing):
    takes, needs = [], []
    is_ours = getattr(thing, "__module__", "").startswith("ledger")
    if is_ours and callable(thing) and not isinstance(thing, type(Enum)):
        for place, one in enumerate(inspect.signature(thing).parameters.values()):
            if one.kind is one.VAR_KEYWORD:
                [fields] = getattr(one.annotation, "__args__", [None])
                takes += [*getattr(fields, "__annotations__", ["any keyword"])]
                needs += sorted(getattr(fields, "__required_keys__", ()))
            elif one.kind is not one.VAR_POSITIONAL:
                takes += [one.name] if one.kind is not one.POSITIONAL_ONLY else []
                takes += [f"argument {place}, {one.name}"] if one.kind < one.KEYWORD_ONLY else []
                needs += [one.name] if one.default is one.empty else []
    if inspect.isclass(thing):
        takes += [
            f"the place of {base.__name__}"
            for base in thing.__mro__
            if base.__name__ in dir(ledger)
        ]
        # Records are given to programs, so a new field is no new demand on them.
        needs = [] if hasattr(thing, "__struct_fields__") else needs
    yield name, {"takes": takes, "needs": needs}
    if is_ours and not inspect.isroutine(thing) and not isinstance(thing, Enum):
        for member in dir(thing):
            if not member.startswith("_") and not hasattr(_base_of(thing), member):
                yield from _python(f"{name}.{member}", getattr(thing, member, None))
