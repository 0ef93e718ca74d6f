"""The base of everything that goes out as JSON."""

from operator import attrgetter
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

MAX_REQUEST_BYTES = 512 * 1024
MAX_RESULT_CHARACTERS = 16_000


class Model(BaseModel):
    """Built with snake_case names, written with camelCase ones."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )


class Result(Model):
    """What a tool answers."""

    listing: ClassVar[str] = "results"  # The dotted path of the list to shorten at the size limit.
    how_to_get_the_rest: ClassVar[str] = "Ask for fewer."

    jpeg: bytes | None = Field(default=None, exclude=True)  # A picture, for clients that can show one.

    @property
    def outcome(self) -> str:
        """For the log."""
        return "ok"

    @property
    def failed(self) -> bool:
        """Whether a part of the work failed, though the call did not."""
        return False

    def compact(self) -> str:
        return self.model_dump_json(exclude_none=True)

    def within_limit(self) -> str:
        """As `compact`, dropping entries from the end of the listing until it fits."""
        text = self.compact()
        if len(text) <= MAX_RESULT_CHARACTERS:
            return text
        entries: list[Any] = attrgetter(self.listing)(self)
        total = len(entries)
        while len(text) > MAX_RESULT_CHARACTERS and entries:
            estimate = max(len(entries) * MAX_RESULT_CHARACTERS // len(text), len(entries) // 2)
            del entries[min(estimate, len(entries) - 1) :]
            notice = f"Showing {len(entries)} of {total}. {self.how_to_get_the_rest}"
            text = f'{self.compact()[:-1]},"shortened":"{notice}"}}'
        return text
