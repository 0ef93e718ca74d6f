"""Where a URL leads, by a browser's rules."""

import ipaddress
import posixpath
import re
from typing import NamedTuple
from urllib.parse import unquote

AUTHORS_DISK = "file:"  # In place of a host.
SRCSET_CANDIDATE = re.compile(r"([^\s,]\S*)(?:(?<=,)|([^,]*))")  # A URL, and its width or density.
_BLANK = "".join(map(chr, range(33)))
_TIDY = str.maketrans({"\\": "/", "\t": None, "\n": None, "\r": None})
_URL = re.compile(r"(?:([a-z][a-z\d+.-]*+):)?(?://++(?:[^/?#@]*+@)?([^/?#]*+))?([^?#]*+)", re.I)
_PRIVATE_HOST = re.compile(r"[^.]+|.*\.(localhost|local|localdomain|test|internal|lan|home\.arpa)")


class Address(NamedTuple):
    host: str  # With its port. "" is the site's own.
    path: str  # Decoded, with no dot segments.

    @property
    def site(self) -> str:
        """The host without `www.`, since both names serve one site."""
        return self.host.removeprefix("www.")

    @property
    def is_private(self) -> bool:
        """Whether it can work only on its author's machine or network."""
        name = re.sub(r":\d*$", "", self.host).strip("[].")
        try:
            return not ipaddress.ip_address(name).is_global
        except ValueError:
            return bool(_PRIVATE_HOST.fullmatch(name))


def resolve(written: str, base: Address) -> Address | None:
    """None for the page itself, and for data:, mailto: and whatever else names no file."""
    if written[:5] == "data:":
        return None
    is_tidy = written.isprintable() and "\\" not in written
    if not (url := _URL.match((written if is_tidy else written.translate(_TIDY)).strip(_BLANK))):
        return None
    scheme, host, path = url.groups()
    scheme = (scheme or "https").lower()
    if scheme in ("file", "blob") or len(scheme) == 1:  # One letter is a Windows drive.
        return Address(AUTHORS_DISK, path)
    if scheme not in ("http", "https") or not (host or path):
        return None
    path = unquote(path, errors="surrogateescape")
    if host:
        host = host.lower().removesuffix(":443" if scheme == "https" else ":80")
    elif not path.startswith("/"):
        path = base.path[: base.path.rfind("/") + 1] + path
    if "/." in path or "//" in path:
        is_folder = path.endswith(("/", "/.", "/.."))
        path = posixpath.normpath("/" + path.lstrip("/"))
        path = path.rstrip("/") + "/" if is_folder else path
    return Address(host or base.host, path or "/")


def outward(written: str) -> Address | None:
    """The address of an absolute URL, or None for any other."""
    address = resolve(written, Address("", "/")) if "//" in written else None
    return address if address and address.host else None
