"""The result of a call whose items succeed or fail one by one."""

from collections.abc import Sequence
from typing import Any

from pydantic import PrivateAttr

from provider_mcp.core.models import Model, Result
from provider_mcp.core.text import one_note


class Batch[T: Model](Result):
    listing = "items"
    how_to_get_the_rest = "All were attempted: repeat the call with the others for their outcome."

    items: list[T]
    note: str | None
    _errors: list[str] = PrivateAttr()  # Also of items that the size limit leaves out.

    @classmethod
    def of(cls, items: Sequence[Any], notes: Sequence[str]) -> Batch[T]:
        """Each item has an `error`, or None."""
        batch = cls(items=list(items), note=one_note(notes))
        batch._errors = [item.error for item in items if item.error]
        return batch

    @property
    def failed(self) -> bool:
        return bool(self._errors)

    @property
    def outcome(self) -> str:
        return f"{len(self._errors)} failed ({self._errors[0][:120]})" if self._errors else "ok"
