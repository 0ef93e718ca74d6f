"""Follows every reference in a site to the file that it names."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from provider_mcp.site import formats
from provider_mcp.site.addresses import Address, resolve
from provider_mcp.site.reading.document import AS_A_PAGE, Document, Reference, Use

_PAGE_ENDINGS = (
    *(f"/index{ending}" for ending in (".html", ".htm", ".php", ".xhtml", ".shtml", ".md")),
    *(".html", ".md"),
)
_MAX_BASE_DEPTH = 4
_BEFORE_A_NAME = re.compile(r"""^|(?<=[\s'(,={}:\[|;!+])""")


class Destination(NamedTuple):
    address: Address
    path: str | None  # In the published folder, if the address is below the site's.
    file: str | None  # The file that is served there.


Followed = tuple[Reference, Destination]


class Links:
    """`home` is the site's address. Without one, a base path is taken from the site's own URLs."""

    def __init__(self, documents: dict[str, Document], files: Collection[str], home: Address | None = None) -> None:
        self.documents, self.files = documents, files
        self.home = home or Address("", "/")
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        self._by_spelling = {_caseless(path): path for path in files}
        for path in files:
            names = _caseless(path).split("/")
            for start in range(1, len(names)):
                self._by_ending["/".join(names[start:])].append(path)
        self.named_like = cache(self._named_like)
        self._follow_all()
        if not home and (base := self._likely_base()) != "/":
            self.home = Address("", base)
            self._follow_all()
        resolved = (each for known in self._known.values() for each in known.values())
        self.visited = {file for reference, (_, _, file) in resolved if reference.use in AS_A_PAGE}
        self.includes = dict.fromkeys(sorted(self._possible_includes() - self.visited))
        for path in self.includes:
            self.followed[path] = [self._as_included(*each) for each in self.followed[path]]

    def follow(self, source: str, url: str, use: Use) -> Destination | None:
        return next((destination for _, destination in self._follow(source, [Reference(url, use)])), None)

    def destination(self, address: Address, is_page: bool) -> Destination:
        is_below = f"{address.path}/".startswith(self.home.path)
        if address.host and not (address.site == self.home.site and is_below):
            return Destination(address, None, None)
        path = (address.path[len(self.home.path) - 1 :] or "/") if is_below else None
        return Destination(Address("", address.path), path, path and self.served_at(path, is_page))

    def served_at(self, path: str, is_page: bool) -> str | None:
        if path in self.files:
            return path
        bare = path.rstrip("/")
        pages = [bare + ending for ending in _PAGE_ENDINGS] + [re.sub(r"\.html$", ".md", path)] if is_page else []
        return next((page for page in pages if page in self.files), None)

    def _named_like(self, text: str) -> list[str]:
        """The files that a piece of code may name: those whose paths share the longest ending with it."""
        *folders, last = _caseless(unquote(text)).replace("\\", "/").split("/")
        last = last[-255:]
        names = (last[start.start() :] for start in _BEFORE_A_NAME.finditer(last))
        ending = next((name for name in names if name in self._by_ending), "")
        for folder in reversed(folders):
            longer = (f"{name}/{ending}" for name in (folder, _BEFORE_A_NAME.split(folder)[-1]))
            if not (found := next((each for each in longer if each in self._by_ending), None)):
                break
            ending = found
        return self._by_ending.get(ending, [])

    def users(self) -> dict[str, dict[str, None]]:
        """For each file, those that refer to it or may do, in order."""
        users: dict[str, dict[str, None]] = defaultdict(dict)
        for source, document in self.documents.items():
            named = {text for text in document.mentions if not text.endswith((*formats.PAGES, *formats.CODE))}
            for _, (address, path, file) in self.followed[source]:
                if file:
                    users[file][source] = None
                elif address.host and self.may_be_ours(address):
                    named.add(address.path)
                elif not address.host and (near := self.misspelt(path or address.path)):
                    users[near][source] = None
            for file in chain.from_iterable(map(self.named_like, named)):
                users[file][source] = None
        return users

    def misspelt(self, path: str) -> str | None:
        """The file whose path differs only in letter case, or in how its accents are encoded."""
        for candidate in (path, f"{path.rstrip('/')}/index.html", f"{path}.html"):
            if found := self._by_spelling.get(_caseless(candidate)):
                return found
        return None

    def may_be_ours(self, address: Address) -> bool:
        """Whether the site's own address is not known, and this absolute URL ends in the path of one of its files."""
        return not self.home.host and any(rest in self.files for _, rest in _divisions(address.path, least=0))

    def _possible_includes(self) -> set[str]:
        """The HTML that a script or a server may put into other pages."""
        scripts = (each for path, each in self.documents.items() if not path.endswith(formats.PROSE))
        names = {text for each in scripts for text in each.mentions if text.endswith(formats.PAGES)}
        fetched = {path for name in names for path in self.named_like(name)}
        pages = {path: each for path, each in self.documents.items() if path.endswith(formats.PAGES)}
        included = {path for path in pages if "/_" in path or (path.endswith(".php") and pages[path].is_fragment)}
        return {path for path in fetched | included if path in self.documents and "/index." not in path}

    def _as_included(self, reference: Reference, destination: Destination) -> Followed:
        """The URLs in included HTML start from the page that includes it, which is taken to be the home page."""
        address = None if destination.file else resolve(reference.url, Address("", self.home.path))
        other = address and self.destination(address, reference.use in AS_A_PAGE)
        return reference, other if other and other.file else destination

    def _follow_all(self) -> None:
        self._known: dict[str | Address, dict[Reference, Followed]] = defaultdict(dict)
        self._reached = cache(self.destination)
        self._bases = {source: self._base(source, document) for source, document in self.documents.items()}
        self.followed = {source: list(self._follow(source, each.references)) for source, each in self.documents.items()}

    def _follow(self, source: str, references: Iterable[Reference]) -> Iterator[Followed]:
        """Most URLs mean the same on every page, or on every page of a folder, and are resolved once."""
        base = self._bases[source]
        on_host, in_folder = self._known[base.host], self._known[base]
        for reference in references:
            url = reference.url
            known = on_host if url.startswith(("/", "http://", "https://")) else in_folder
            if not (followed := known.get(reference)) and (address := resolve(url, base)):
                followed = known[reference] = reference, self._reached(address, reference.use in AS_A_PAGE)
            if followed:
                yield followed

    def _base(self, source: str, document: Document) -> Address:
        here = Address("", self.home.path + source[1 : source.rfind("/") + 1])
        base = resolve(document.base, here) or here
        # If the site's address is not known, the host in a <base> is taken to be the site's own.
        return base if base.host and (self.home.host or base.is_private) else Address("", base.path)

    def _likely_base(self) -> str:
        """The path below which root-relative URLs work, if none works at the root."""
        has_base = (self.followed[source] for source, document in self.documents.items() if document.base)
        evidence: Counter[str] = Counter()
        for reference, (_, path, file) in chain(self._known[""].values(), *has_base):
            if file and file != "/index.html":
                return "/"
            # Home pages are no evidence: any missing /menu/ would be the home page of a site at /menu/.
            for base, rest in _divisions(path or "", least=1):
                if not (self.served_at(rest, reference.use is Use.LINK) or "/index.").startswith("/index."):
                    evidence[base] += 1 if reference.use is Use.LINK else 2  # One link may just be out of date.
        # A URL that starts with the name of a published folder is a mistake, not a base path.
        bases = {base for base, weight in evidence.items() if weight > 1} - {"/site/", "/public/", "/dist/", "/build/"}
        return min(bases, key=lambda base: (len(base), base), default="/")


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _divisions(path: str, least: int) -> Iterator[tuple[str, str]]:
    """Each way to read `path` as a base path and the rest, with the slash between them in both."""
    slashes = [found.start() for found in re.finditer("/", path[:1000])]
    return ((path[: slash + 1], path[slash:]) for slash in slashes[least : _MAX_BASE_DEPTH + 1])
