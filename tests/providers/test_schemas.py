"""What a model is told of an argument, also by a client that strips schema keywords, as Codex does."""

import json
from typing import Annotated, Literal

import pytest
from pydantic import Field, create_model

from provider_mcp.tools.arguments import Arguments

Fraction = Annotated[float, Field(ge=0, le=1)]


@pytest.mark.parametrize(
    ("annotation", "field", "told"),
    [
        (int, Field(10, ge=1, le=20, description="Places"), "Places; 1 to 20; default 10"),
        (int, Field(1, ge=1, le=1000), "1 to 1000"),
        (float | None, Field(None, gt=0, le=2.5), "max 2.5"),
        (int, Field(0, ge=0), None),
        (bool, Field(False), None),
        (bool, Field(True), "default true"),
        (Literal["html", "jsx"], Field("html"), "default html"),
        (list[str], Field([], max_length=12), "max 12"),
        (list[str], Field(min_length=2, max_length=2), "2 items"),
        (str, Field(max_length=300), None),
    ],
)
def test_bounds_and_defaults_are_told_in_words(annotation, field, told):
    schema = create_model("Given", __base__=Arguments, value=(annotation, field)).input_schema()
    assert schema["properties"]["value"].get("description") == told


def test_the_bounds_of_a_lists_entries_are_told_too():
    schema = create_model("Given", __base__=Arguments, focus=(list[Fraction] | None, None)).input_schema()
    assert schema["properties"]["focus"] == {"type": "array", "items": {"type": "number", "description": "0 to 1"}}


async def test_the_list_spends_nothing_on_what_a_model_may_never_see(tools):
    listed = json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in await tools.client.list_tools()])
    assert not [key for key in ("minimum", "maximum", "maxItems", "default", "_meta") if f'"{key}":' in listed]
