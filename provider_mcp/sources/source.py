"""What a stock source must say about itself. It makes no request, so the audit can import it cheaply."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, Field

from provider_mcp.core.marks import StockMarks
from provider_mcp.providers.replies import Name, Reply
from provider_mcp.store.records import Named

Kind = Literal["photo", "video"]
MAX_MEDIA_ID = 16**13 - 1  # What a token's 48 characters leave room for.
MediaId = Annotated[int, Field(gt=0, le=MAX_MEDIA_ID)]
Seconds = Annotated[int, Field(ge=0, le=10**6)]
CreatorName = Annotated[Name, AfterValidator(lambda name: name or "Unknown")]


class File(NamedTuple):
    url: str
    media_type: str
    width: int = 0
    height: int = 0
    size: int | None = None  # In bytes.


class Media(Reply):
    """A photo or video of any source, as the cache keeps it."""

    kind: Kind
    id: int
    width: int
    height: int
    page_url: str
    creator: Named
    alt: str | None = None
    duration: int | None = None
    files: list[File]
    stills: list[str]  # For a sheet: one picture, or a video's start, middle and end.


class Entry(Reply):
    """One item of a provider's reply. One that names a foreign host must not validate."""

    @abstractmethod
    def media(self) -> Media: ...


class Search(NamedTuple):
    kind: Kind
    query: str
    orientation: str | None = None
    color: str | None = None
    size: str | None = None
    locale: str | None = None
    longest: int | None = None  # In seconds.


class Request(NamedTuple):
    url: str
    headers: Mapping[str, str] | None = None


class Source(ABC):
    marks: StockMarks
    license: Named
    media_hosts: tuple[str, ...]  # Files are fetched from these alone, and no key is sent with them.
    token_letters: Mapping[Kind, str]  # Its tokens begin with these, and no other source's do.
    entries: Mapping[Kind, type[Entry]]
    sifted_pages: tuple[int, int]  # How many pages, of what size, a search with a `sieve` may read.

    @abstractmethod
    def search(self, key: str, search: Search, per_page: int, page: int) -> Request: ...

    @abstractmethod
    def listing(self, kind: Kind, reply: dict[str, Any], per_page: int, page: int) -> tuple[Any, bool]:
        """The entries of a search's reply, and whether more follow."""

    @abstractmethod
    def sieve(self, search: Search) -> Callable[[Media], bool] | None:
        """What the provider cannot be trusted to filter, if anything."""

    @abstractmethod
    def lookup(self, key: str, kind: Kind, media_id: int) -> Request: ...

    @abstractmethod
    def photo_files(self, photo: Media, width: int, media_type: str | None) -> list[File]:
        """The files to try in turn. With no `media_type`, for an original to cut from."""

    def rejects_key(self, status: int, reply: dict[str, Any]) -> bool:
        return status == 401

    def still(self, url: str, width: int) -> File:
        return File(url, "image/jpeg")

    def alt(self, media: Media) -> str:
        return media.alt or ""

    def credit(self, media: Media) -> str:
        return f"{media.kind.title()} by {media.creator.name} on {self.marks.title}"
