"""Whether the pages give the credits that are owed. One on any page counts, since many sites have a credits page."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property

from provider_mcp.core.text import clean, listed
from provider_mcp.media import xmp
from provider_mcp.site import attribution, documents, formats
from provider_mcp.site.addresses import Address, outward
from provider_mcp.site.findings import Problem
from provider_mcp.site.inventory import Media, credit_key
from provider_mcp.site.reading import html
from provider_mcp.site.reading.code import unescaped
from provider_mcp.site.reading.document import Use
from provider_mcp.site.survey import Survey
from provider_mcp.store.records import Record

Target = tuple[str, str]  # A host, and the last name in a path or the number that it ends in.
_LIST_CLASS = "media-credits"
_STOCK_CREDIT = re.compile(r"(?:Photo|Video) by (.+) on \w+$")
_RENDITION = re.compile(r"-\d+\.(avif|webp|jpg)$")
# A letter or digit of a script that sets words apart: not Thai to Myanmar, Khmer, Chinese, Japanese or Korean.
_LETTER = r"[^\W_\u0e00-\u109f\u1780-\u17ff\u3000-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff]"
_INSIDE_A_WORD = re.compile(f"(?<={_LETTER}){_LETTER}")


def check(survey: Survey) -> Iterator[Problem]:
    shown = _ShownCredits(survey)
    remedy = 'Put <ul class="media-credits"></ul> where visitors see it, and call site_update_pages.'
    if survey.site.parts != survey.project.layout.published:
        remedy = f'Paste the output of site_media_credits with directory "{survey.site.in_project("/")}" into a page.'
    for record, paths in survey.inventory.held.values():
        if (missing := shown.what_is_missing(record)) and not shown.is_in_a_component(record):
            used_first = sorted(paths, key=lambda path: path not in survey.used)
            yield survey.problem("missing_credit", used_first, f"{missing} {remedy}")
    yield from _stale(survey, shown, remedy)
    yield from _likely_stock(survey, shown)
    yield from _named_in_files(survey, shown)


def _named_in_files(survey: Survey, shown: _ShownCredits) -> Iterator[Problem]:
    """A copy of a project that lacks its records still has each credit in the file's XMP."""
    files: dict[str, list[str]] = defaultdict(list)
    for path, _ in _unknown(survey):
        with suppress(FileNotFoundError), survey.site.open(path) as file:
            credit = xmp.credit_in(file)
            if credit and (_STOCK_CREDIT.match(credit) or _RENDITION.search(path)):  # Not a camera's or editor's.
                files[credit].append(path)
    for credit, paths in files.items():
        if not shown.shows(_STOCK_CREDIT.sub(r"\1", credit)):
            fix = f'No page shows the credit in its XMP, "{clean(credit)}". Show it, or restore .neural-labs.'
            yield survey.problem("missing_credit", paths, fix, is_mild=True)


def _stale(survey: Survey, shown: _ShownCredits, remedy: str) -> Iterator[Problem]:
    inventory = survey.inventory
    kept = [record for record, _ in inventory.held.values()]
    kept += (record for media in inventory.media.values() if not media.resembles for _, record in media.replaced)
    settled = {target for record in kept for target in _targets(record)}
    for record in (each for each in inventory.records if credit_key(each) not in inventory.held):
        stale = [target for target in _targets(record) if target not in settled]
        settled.update(stale)
        if pages := {page: None for target in stale for page in shown.linking.get(target, ())}:
            fix = f"The site no longer holds {record.page_url}. Delete its credit. {remedy}"
            yield survey.problem("stale_credit", pages, fix)


def _likely_stock(survey: Survey, shown: _ShownCredits) -> Iterator[Problem]:
    for marks in survey.marks:
        linked = {name.lstrip("@") for host, name in shown.linking if marks.provider in host.split(".")}
        pages = {}
        for path, media in _unknown(survey):
            if re.fullmatch(marks.download_name, name := posixpath.basename(path)):
                words = re.split(r"[\W_]+", name.lower())[:20]
                runs = ("-".join(words[start:end]) for end in range(len(words) + 1) for start in range(end))
                if linked.isdisjoint(filter(None, runs)):
                    media_id = (re.findall(r"\d{5,}", name) or re.findall(r"\d+", name))[0]
                    kind = "video" if media.holds.startswith("video/") else "photo"
                    pages[path] = marks.page_url.format(kind=kind, id=media_id)
        if pages:
            fix = f"It is named like a download from {marks.title}, and has no record or credit. Link to its page, or "
            fix += f"give that as query to {marks.provider}_search_photos or _videos and then call site_add_media: "
            yield survey.problem("likely_stock", pages, fix + listed(list(dict.fromkeys(pages.values())), 20))


def _unknown(survey: Survey) -> Iterator[tuple[str, Media]]:
    """The media that a page may load, and that no record accounts for."""
    for path, media in survey.inventory.media.items():
        if not (media.records or media.resembles) and path in survey.reach.loaded:
            yield path, media


class _ShownCredits:
    """The credits that a site's visitors can see. A page is parsed only if it may hold the credit in question."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._pages = [path for path in survey.documents if survey.site.extensions[path] in formats.PAGES]
        self._read = cache(self._visible)
        self._links_to = cache(self._has_link_to)
        self.linking: dict[Target, dict[str, None]] = defaultdict(dict)  # The pages that link to each target.
        target_of = cache(_target)
        for page in self._pages:
            for reference, (address, _, _) in survey.links.followed[page]:
                if address.host and reference.use is Use.LINK:
                    self.linking[target_of(address)][page] = None

    def what_is_missing(self, record: Record) -> str | None:
        name = _name(record)
        if not record.is_stock:
            return None if self.shows(name) else f'No page shows the credit "{clean(name)}".'
        read = ((target, self._read(page)) for target in _targets(record) for page in self.linking.get(target, ()))
        if not any(target in links and _shows(text, name) for target, (text, links) in read):
            return f"No page has a linked credit for {name}."
        provider, hosts = attribution.provider_name(record), frozenset(host for host, _ in _targets(record))
        return None if self._links_to(provider, hosts) else f"No page links to {provider}."

    def shows(self, name: str) -> bool:
        return any(_shows(self._read(page)[0], name) for page in self._pages)

    def is_in_a_component(self, record: Record) -> bool:
        """Whether an app renders the credit, in the list that site_update_pages fills."""
        name, page = _words_in_code(_name(record)), _words_in_code(record.page_url or "")
        return any(_shows(text, name) and page in text for text in self._lists)

    @cached_property
    def _lists(self) -> list[str]:
        texts = (documents.text(self._survey.site, script) for script in self._survey.scripts)
        return [_words_in_code(text[text.index(_LIST_CLASS) :]) for text in texts if _LIST_CLASS in text]

    def _has_link_to(self, provider: str, hosts: frozenset[str]) -> bool:
        """A link to a creator's profile counts only if its label names the provider."""
        profiles = set(_targets_of(map(attribution.creator_url, self._survey.inventory.records)))
        labelled = (
            (target, self._read(page)[1].get(target))
            for target in sorted((each for each in self.linking if each[0] in hosts), key=profiles.__contains__)
            for page in self.linking[target]
        )
        return any(label and (target not in profiles or provider.casefold() in label) for target, label in labelled)

    def _visible(self, page: str) -> tuple[str, dict[Target, str]]:
        """The text that a visitor can read on a page, and the labels of its links."""
        tree = documents.tree(self._survey.site, page)
        text, links = html.visible(tree, self._survey.reach.styles_of(page, tree).hidden())
        labels: dict[Target, str] = defaultdict(str)
        for url, label in links:
            for target in _targets_of([url]):
                labels[target] += f" {_folded(label)}"
        return _folded(text) + "".join(labels.values()), dict(labels)


def _name(record: Record) -> str:
    return attribution.creator_name(record) if record.is_stock else attribution.words(record)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", clean(text, len(text))).casefold().replace("’", "'")


def _words_in_code(text: str) -> str:
    """Without punctuation, which each bundler escapes in its own way."""
    return " ".join(re.findall(r"\w+", _folded(unescaped(text))))


def _shows(text: str, name: str) -> bool:
    """Whether folded text has `name` as whole words: "Ana" is not in "Banana"."""
    name, start = _folded(name), -1
    while (start := text.find(name, start + 1)) >= 0:
        if not (_INSIDE_A_WORD.match(text, start) or _INSIDE_A_WORD.match(text, start + len(name))):
            return True
    return False


def _targets(record: Record) -> list[Target]:
    return _targets_of((attribution.creator_url(record), record.page_url))


def _targets_of(urls: Iterable[str | None]) -> list[Target]:
    return [_target(address) for url in urls if (address := outward(url or ""))]


def _target(address: Address) -> Target:
    """Providers serve one page under many paths: in each language, and with or without its title."""
    name = _folded(address.path.rstrip("/").rpartition("/")[2])
    number = re.fullmatch(r"(?!@)(?:.*-)?(\d+)", name)
    return address.site, number[1] if number else name
