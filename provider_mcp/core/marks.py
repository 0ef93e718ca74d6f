"""How a stock provider's media is recognised in a site."""

from typing import NamedTuple


class StockMarks(NamedTuple):
    provider: str  # As records name it.
    title: str
    key_variable: str
    media_url: str  # A regex for the start of "host/path" of its media.
    download_name: str  # A regex for the whole of a file name that its site gives a download.
    page_url: str  # The address of a photo's or video's page, with {kind} and {id} to fill in.
