"""The one list of providers. Keys, health, doctor, the search tools, the plugin page and the audit follow it."""

from typing import NamedTuple

from provider_mcp.core.marks import StockMarks
from provider_mcp.core.settings import GOOGLE_KEY, KLIPY_KEY
from provider_mcp.sources import pexels, pixabay
from provider_mcp.sources.source import Source


class Provider(NamedTuple):
    title: str
    key_variable: str


SOURCES: tuple[Source, ...] = (pexels.Pexels(), pixabay.Pixabay())
MARKS: tuple[StockMarks, ...] = tuple(source.marks for source in SOURCES)
PROVIDERS = {
    "googlePlaces": Provider("Google Places", GOOGLE_KEY),
    "googleGeocoding": Provider("Google Geocoding", GOOGLE_KEY),
    "klipy": Provider("KLIPY", KLIPY_KEY),
    **{marks.provider: Provider(marks.title, marks.key_variable) for marks in MARKS},
}
KEY_VARIABLES = tuple(dict.fromkeys(provider.key_variable for provider in PROVIDERS.values()))
