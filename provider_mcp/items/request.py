"""What a call asks for one item, and the picture or clip that it names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO

from provider_mcp.items.version import Version
from provider_mcp.media.cut import Role
from provider_mcp.sources.selection import Selection
from provider_mcp.store.records import Medium, Record

AUTO = "auto"  # As an argument, it takes back a value that the item has.


@dataclass(frozen=True)
class Request:
    name: str
    source: str | None = None
    selection: Selection | None = None
    replace: bool = False
    own: bool = False
    arguments: Mapping[str, Any] = field(default_factory=dict)  # Those given of alt, credit, sizes and a Cut's fields.
    has_namesakes: bool = False  # Whether its call has other requests with this name.
    may_be_stock: bool = True  # False spares the search by look, in a project that is known to have no stock.

    @property
    def role(self) -> Role | None:
        return self.arguments.get("role")

    @property
    def key(self) -> object:
        """The same for a repeat, also with a token from another search."""
        return replace(self, selection=None), self.selection and self.selection.stock_key


@dataclass(frozen=True)
class Input:
    medium: Medium
    original: str | None = None  # The name that its bytes are kept under. None before a download, and for 0.1.0.
    stock_key: str | None = None  # Set if these are the bytes that a provider sends.
    records: Sequence[Record] = ()  # The records of its bytes.
    file: BinaryIO | None = None  # If the request names a file.
    earlier: Version | None = None  # The last version that showed it, which may be another item's.
    is_named: bool = False  # Whether the request names that version, as hero or hero#2.

    def is_shown_by(self, version: Version) -> bool:
        is_same_file = self.original is not None and self.original == version.original
        return is_same_file or (self.stock_key is not None and self.stock_key == version.stock_key)
