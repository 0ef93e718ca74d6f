"""Field types for reading provider replies."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, WrapValidator

from provider_mcp.core.text import clean
lazy from provider_mcp.providers.http import Upstream


class Reply(BaseModel):
    model_config = ConfigDict(defer_build=True)


def _or_none(value: Any, validate: Callable[[Any], Any]) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return None


def _whole_url(value: Any) -> Any:
    """Google leaves the scheme off some links, and owners leave spaces in theirs."""
    if not isinstance(value, str):
        return value
    url = value.strip().replace(" ", "%20")
    return f"https:{url}" if url.startswith("//") else url


# An optional field whose bad value costs the field, not the item.
type Maybe[T] = Annotated[T | None, WrapValidator(_or_none)]
Name = Annotated[str, AfterValidator(lambda text: clean(text, 100))]
Sentence = Annotated[str, AfterValidator(clean)]
Word = Annotated[str, Field(pattern=r"^[A-Za-z0-9_]{1,60}$")]
Handle = Annotated[str, Field(pattern=r"^[!-~]+$", max_length=2000)]
Link = Annotated[str, Field(pattern=r"^(?i:https?)://[^\s\p{C}]+$", max_length=2000), BeforeValidator(_whole_url)]
Pixels = Annotated[int, Field(gt=0, le=100_000)]


def read_one[R: BaseModel](upstream: Upstream, model: type[R], data: Any) -> R:
    try:
        return model.model_validate(data)
    except ValidationError:
        raise upstream.unexpected("a reply of an unexpected shape") from None


def read_items[R: BaseModel](upstream: Upstream, model: type[R], items: Any, flaw: str = "malformed") -> list[R]:
    """The well-formed entries. A page with nothing but bad ones is a failure, not "no results"."""
    if not isinstance(items, list):
        raise upstream.unexpected("a reply of an unexpected shape")
    good = [item for entry in items[:100] if (item := _or_none(entry, model.model_validate))]
    if items and not good:
        raise upstream.unexpected(f"{len(items)} results, every one {flaw}")
    return good
