"""The base of everything that goes out as JSON."""

from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

MAX_RESULT_CHARACTERS = 16_000


class Model(BaseModel):
    """Built with snake_case names, written with camelCase ones."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )


class Result(Model):
    """What a tool answers. Past the size limit, entries leave the end of its `listing` field."""

    listing: ClassVar[str] = "results"
    how_to_get_the_rest: ClassVar[str] = "Ask for fewer."

    def compact(self) -> str:
        return self.model_dump_json(exclude_none=True)

    def within_limit(self) -> str:
        text = self.compact()
        entries: list[Any] = getattr(self, self.listing, [])
        kept = len(entries)
        while len(text) > MAX_RESULT_CHARACTERS and kept:
            kept = min(kept - 1, max(kept * MAX_RESULT_CHARACTERS // len(text), kept // 2))
            changes = {self.listing: entries[:kept], **({"count": kept} if hasattr(self, "count") else {})}
            notice = f"Shortened to {kept} of {len(entries)} {self.listing}. {self.how_to_get_the_rest}"
            text = f'{self.model_copy(update=changes).compact()[:-1]},"shortened":"{notice}"}}'
        return text
