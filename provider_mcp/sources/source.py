"""What a stock source must say about itself. It describes its requests, and `catalog.py` makes them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field

from provider_mcp.core.errors import Refusal
from provider_mcp.core.marks import StockMarks
from provider_mcp.providers.replies import Name, Reply
from provider_mcp.store.records import Medium, Named

MAX_MEDIA_ID = 16**13 - 1  # A token has room for 13 hex digits.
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

    kind: Medium
    id: int
    width: int
    height: int
    page_url: str
    creator: Named
    alt: str | None = None
    duration: int | None = None
    files: list[File]
    stills: list[str]  # For a sheet: one picture, or a video's start, middle and end.
    thumbnail: str | None = None  # A smaller picture to show instead, from a host with no rate limit.
    ai_made: bool = False


class Hit(Reply):
    """One item of a provider's reply. One that names a foreign host must not validate."""

    @abstractmethod
    def media(self) -> Media: ...


class Search(NamedTuple):
    kind: Medium
    query: str
    orientation: str | None = None
    color: str | None = None
    size: str | None = None
    locale: str | None = None
    max_duration_seconds: int | None = None

    def lasts(self, media: Media) -> bool:
        return not self.max_duration_seconds or (media.duration or 0) <= self.max_duration_seconds


class ApiRequest(NamedTuple):
    url: str
    headers: Mapping[str, str] | None = None


class Source(ABC):
    marks: StockMarks
    license: Named
    domain: str
    media_hosts: tuple[str, ...]  # Files are fetched from these alone, and no key is sent with them.
    token_letters: Mapping[Medium, str]  # Its tokens begin with these, and no other source's do.
    entries: Mapping[Medium, type[Hit]]
    sifted_pages: tuple[int, int]  # How many pages, of what size, a search with a `sieve` may read.
    expiring_links: tuple[Medium, ...] = ()  # The kinds whose links last no longer than the cache.
    stills_a_minute = 0  # How many stills sheets may fetch before they make do with thumbnails, if it has those.
    plain_errors = False  # Whether its errors are text, which is then given as {"error": text}.

    @abstractmethod
    def search(self, key: str, search: Search, per_page: int, page: int) -> ApiRequest: ...

    @abstractmethod
    def listing(self, kind: Medium, reply: dict[str, Any], per_page: int, page: int) -> tuple[Any, bool]:
        """The entries of a search's reply, and whether more follow."""

    @abstractmethod
    def sieve(self, search: Search) -> Callable[[Media], bool] | None:
        """What the provider cannot be trusted to filter, if anything."""

    @abstractmethod
    def lookup(self, key: str, kind: Medium, media_id: int) -> ApiRequest: ...

    @abstractmethod
    def looked_up(self, reply: dict[str, Any]) -> Any:
        """The entries of a lookup's reply."""

    @abstractmethod
    def identify(self, address: str, expected: Medium) -> tuple[Medium, int] | None:
        """The media that "host/path" names, given in lower case and without "www."."""

    def photo_files(self, photo: Media, width: int, media_type: str | None) -> list[File]:
        """The files to try in turn. With no `media_type`, for an original, which may be wider."""
        if not media_type:
            width = min((file.width for file in photo.files if file.width >= width), default=photo.width)
        return no_wider(photo, photo.files, width)

    def strict(self, file: File) -> File:
        """What to ask for if `file` came in another format."""
        return file

    def recorded_url(self, media: Media, file: File) -> str:
        """A lasting name for `file`."""
        return file.url

    def rejects_key(self, status: int, reply: dict[str, Any]) -> bool:
        return status == 401

    def still(self, url: str, width: int) -> File:
        return File(url, "image/jpeg")

    def alt(self, media: Media) -> str:
        return media.alt or ""

    def credit(self, media: Media) -> str:
        return f"{media.kind.title()} by {media.creator.name} on {self.marks.title}"


def no_wider(media: Media, files: list[File], width: int) -> list[File]:
    """Those of `files` to try in turn: the widest first, down to one that is known to be within the byte cap."""
    chosen = []
    for file in sorted(files, key=lambda file: (-file.width, file.size or 0)):
        if file.width <= width:
            chosen.append(file)
            if file.size:
                break
    if not chosen:
        narrowest = min(file.width for file in files)
        raise Refusal(f"This {media.kind} has no file as narrow as that. Set max_width to {narrowest} or more.")
    return chosen
