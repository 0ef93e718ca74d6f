"""Arguments as real clients and models write them."""

import json
from typing import Annotated

import pytest
from pydantic import Field, ValidationError

from provider_mcp.core.errors import explain
from provider_mcp.tools.arguments import Arguments, Listed, MayBeEmpty
from provider_mcp.tools.toolbox import TOOLS


class Part(Arguments):
    name: str
    credit: Annotated[str, Field(max_length=9), MayBeEmpty] | None = None
    alt: Annotated[str, MayBeEmpty] = "unset"
    page_url: str | None = None
    replace: bool | None = None
    focus: Annotated[list[float], Listed] | None = None


class Whole(Arguments):
    parts: Annotated[list[Part], Listed]
    preview: bool = False


PART = {"name": "a", "replace": True, "focus": [0.25, 1]}
AS_TEXT = {"name": "a", "replace": "true", "focus": "[0.25, 1]"}


@pytest.mark.parametrize("part", [PART, AS_TEXT, PART | {"focus": "0.25, 1", "pageUrl": " ", "credit": None}])
@pytest.mark.parametrize(
    "written",
    [
        lambda part: [part],
        lambda part: part,
        lambda part: json.dumps(part),
        lambda part: [json.dumps(part)],
        lambda part: json.dumps([part], indent=2),
        lambda part: "\n" + json.dumps([json.dumps(part)]),
    ],
)
def test_an_object_or_list_may_be_text_at_any_level(part, written):
    given = Whole.model_validate({"parts": written(part), "preview": "true"})
    assert given.model_dump(exclude_unset=True) == {"parts": [PART], "preview": True}


def test_empty_text_is_kept_only_where_it_is_a_value():
    given = Part.model_validate({"name": "a", "credit": "", "alt": " ", "page_url": "", "replace": ""})
    assert given.model_dump(exclude_unset=True) == {"name": "a", "credit": "", "alt": ""}


@pytest.mark.parametrize(
    ("part", "words"),
    [
        ({"name": True}, "parts[0] name must not be true or false"),
        (PART | {"focus": [True, 0]}, "parts[0].focus must not hold true or false"),
        (PART | {"replace": "maybe"}, "parts[0].replace must be true or false"),
        (PART | {"crop": True}, "parts[0].crop is not known"),
        (PART | {"toolCallId": "1"}, "parts[0].tool_call_id is not known"),
        (PART | {"page_url": "a", "pageUrl": "b"}, "page_url is given twice"),
        (PART | {"focus": "[0.5, 1"}, "parts[0].focus is text that is not JSON"),
        (PART | {"focus": "[" * 100_000}, "parts[0].focus is text that is not JSON"),
        ("{'name': 'a'}", "parts[0] is text that is not JSON"),
        ("hero", "parts[0] must be an object"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_what_has_no_plain_meaning_is_named(part, words):
    with pytest.raises(ValidationError) as refusal:
        Whole.model_validate({"parts": [part]})
    assert words in explain(refusal.value)


def lists_in(schema):
    """For each list in `schema`, arguments in which it is the text "[]"."""
    for name, field in schema.get("properties", {}).items():
        if field["type"] == "array":
            yield {name: "[]"}
            yield from ({name: [inner]} for inner in lists_in(field["items"]))


@pytest.mark.parametrize("tool", TOOLS)
async def test_every_tool_takes_its_lists_as_text_and_the_id_that_n8n_adds(tools, tool):
    for arguments in {}, *lists_in(TOOLS[tool].arguments.input_schema()):
        await tools.raw(tool, toolCallId="call_1", **arguments)
        assert "must be a list" not in tools.text
        assert "is not known" not in tools.text
