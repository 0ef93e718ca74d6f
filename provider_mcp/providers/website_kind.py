"""Tells from a URL alone whether a business has a site of its own."""

import re
from typing import Literal

WebsiteKind = Literal["none", "social", "directory", "own"]

# A name without a dot stands for that brand in any country: yelp.com, yelp.de, yelp.co.uk.
_SOCIAL = """facebook fb.com fb.me m.me instagram instagr.am twitter.com x.com tiktok.com youtube.com youtu.be
linkedin.com pinterest threads.net threads.com snapchat.com wa.me whatsapp.com t.me line.me vk.com weibo.com
bsky.app nextdoor linktr.ee linkin.bio beacons.ai bio.link lnk.bio taplink.cc"""
_DIRECTORIES = """yelp tripadvisor yell.com yellowpages pagesjaunes.fr gelbeseiten.de foursquare.com opentable
thefork quandoo resy.com sevenrooms.com zomato.com deliveroo just-eat justeat ubereats.com doordash.com
grubhub.com lieferando wolt.com toasttab.com booking.com airbnb expedia checkatrade.com mybuilder.com
ratedpeople.com trustatrader.com bark.com angi.com homeadvisor.com thumbtack.com houzz bbb.org trustpilot.com
treatwell fresha.com booksy.com vagaro.com doctolib zocdoc.com etsy.com g.page g.co business.site
maps.google business.google.com maps.app.goo.gl"""


def _hosts(names: str) -> re.Pattern[str]:
    country = r"\.(?:com|(?:com?\.)?[a-z]{2})"
    hosts = "|".join(
        re.escape(name) + (country if "." not in name or name == "maps.google" else "") for name in names.split()
    )
    return re.compile(rf"https?://(?:[^/?#@]*\.)?(?:{hosts})\.?(?::\d+)?(?:[/?#]|$)", re.IGNORECASE)


_KINDS: dict[WebsiteKind, re.Pattern[str]] = {"social": _hosts(_SOCIAL), "directory": _hosts(_DIRECTORIES)}


def website_kind(url: str | None) -> WebsiteKind:
    if not url:
        return "none"
    return next((kind for kind, hosts in _KINDS.items() if hosts.match(url)), "own")
