"""Argument types that forgive what has a plain meaning, and the compact schemas that describe them."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Annotated, Any, get_args

import pydantic_core
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_snake

from provider_mcp.core.text import clean, site_address

MayBeEmpty = object()  # In `Annotated`, marks text for which "" is a value. Elsewhere it means left out.


class Arguments(BaseModel):
    model_config = ConfigDict(
        extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _forgive(cls, given: Any) -> Any:
        """An object may be JSON text, `null` and "" mean left out, and names may be camelCase, as in results."""
        if isinstance(given, str) and given.lstrip().startswith("{"):
            given = _from_json(given)
        if not isinstance(given, dict):
            return given
        kept: dict[str, Any] = {}
        for name, value in given.items():
            name = name if name.islower() else to_snake(name[:60])
            if isinstance(value, bool) and name in cls.model_fields and name not in _fields_with(cls, bool):
                raise ValueError(f"{name} must not be true or false")
            blank = isinstance(value, str) and not value.strip() and name not in _fields_with(cls, MayBeEmpty)
            if value is None or blank:
                continue
            if name in kept and kept[name] != value:
                raise ValueError(f"{name[:60]} is given twice")
            kept[name] = value
        return kept

    @classmethod
    def input_schema(cls) -> dict[str, Any]:
        """Without titles, references, null alternatives or limits on text: the agent pays for each word."""
        whole = cls.model_json_schema()

        def compact(node: dict[str, Any]) -> dict[str, Any]:
            if "$ref" in node:
                node = whole["$defs"][node["$ref"].rpartition("/")[2]]
            node = next(iter(node.get("anyOf", ())), {}) | node
            kept = {key: node[key] for key in ("type", "enum", "required") if key in node}
            if description := _description(node):
                kept["description"] = description
            if "properties" in node:
                kept["properties"] = {name: compact(value) for name, value in node["properties"].items()}
            if "items" in node:
                kept["items"] = compact(node["items"])
            return kept

        return compact(whole)


def _description(node: dict[str, Any]) -> str:
    """A field's description, with its bounds and its default in words. Codex strips the keywords for those."""
    parts = [node.get("description")]
    if "maximum" in node:
        parts.append(f"{node['minimum']:g} to {node['maximum']:g}" if "minimum" in node else f"max {node['maximum']:g}")
    if most := node.get("maxItems"):
        parts.append(f"{most} items" if node.get("minItems") == most else f"max {most}")
    # Nobody needs to be told that a flag is off, a list is empty or the first page comes first.
    if (default := node.get("default")) and default != node.get("minimum"):
        parts.append(f"default {default if isinstance(default, str) else json.dumps(default)}")
    return "; ".join(filter(None, parts))


@cache
def _fields_with(model: type[BaseModel], part: object) -> set[str]:
    """The names of the fields that have `part` anywhere in their annotation."""

    def parts(*annotations: object) -> Iterator[object]:
        for annotation in annotations:
            yield annotation
            yield from parts(*get_args(annotation))

    return {name for name, field in model.model_fields.items() if part in parts(field.annotation, *field.metadata)}


def _from_json(text: str) -> Any:
    try:
        return pydantic_core.from_json(text)
    except ValueError as error:
        raise ValueError(f"is text that is not JSON ({error})") from None


def on_text(change: Callable[[str], Any]) -> BeforeValidator:
    return BeforeValidator(lambda value: change(value.strip()) if isinstance(value, str) else value)


def shaped(pattern: str, wording: str) -> AfterValidator:
    compiled = re.compile(pattern, re.ASCII)

    def check(value: str) -> str:
        if not compiled.fullmatch(value):
            raise ValueError(f"must be {wording}")
        return value

    return AfterValidator(check)


def _as_list(given: Any) -> Any:
    """A list may be JSON text or text with commas, and a lone object is a list of one."""
    if isinstance(given, str):
        given = _from_json(given) if given.lstrip().startswith(("[", "{")) else given.split(",")
    if isinstance(given, list) and any(isinstance(entry, bool) for entry in given):
        raise ValueError("must not hold true or false")
    return [given] if isinstance(given, dict) else given


def _words(text: str) -> str:
    if not (words := clean(text, len(text))):
        raise ValueError("must not be empty")
    return words


def _language(code: str) -> str:
    language, *rest = code.replace("_", "-").split("-")
    return "-".join([language.lower(), *(part.title() if len(part) == 4 else part.upper() for part in rest)])


Lower = on_text(str.lower)
Listed = BeforeValidator(_as_list)
Words = Annotated[str, Field(max_length=300), AfterValidator(_words)]
Limit = Annotated[int, AfterValidator(lambda limit: min(max(limit, 8), 20)), Field(description="8 to 20")]
PageNumber = Annotated[int, Field(ge=1, le=1000)]
Token = Annotated[str, Field(max_length=2000)]
Slug = Annotated[str, Field(max_length=200, description="Folder name")]
Name = Annotated[str, Field(max_length=80)]
SiteUrl = Annotated[str, Field(max_length=300), AfterValidator(site_address)]
ProjectPath = Annotated[str, Field(max_length=1000)]
Region = Annotated[
    str,
    on_text(lambda code: "GB" if code.upper() == "UK" else code.upper()),
    shaped("[A-Z]{2}", "a two-letter country code such as US or GB"),
    Field(description="Country, e.g. GB"),
]
Language = Annotated[
    str, on_text(_language), shaped(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}", "a language code such as en or pt-BR")
]


class InProject(Arguments):
    project_slug: Slug
