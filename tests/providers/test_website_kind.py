import pytest

from provider_mcp.providers import website_hosts
from provider_mcp.providers.website_kind import website_kind

EXAMPLES = {
    "social": "m.facebook.com/cafe linktr.ee/cafe bio.site/cafe WWW.Instagram.COM.:443/cafe user@lin.ee/x",
    "directory": """www.yelp.co.uk/biz/cafe www.tripadvisor.com.au/x salon.mytreatwell.co.uk salon.as.me?x
    app.acuityscheduling.com/schedule.php cuts.nearcut.com www.hotpepper.jp/x speisekartenweb.de/x
    maps.app.goo.gl/x www.google.co.uk/maps/place/x a.b.c.d.e.f.booksy.com""",
    "own": """cafe.example netflix.com facebook.com.cafe.example cafe.example/?from=https://facebook.com/
    facebook.com@cafe.example thomas.me yelp.cafe.de sites.google.com/view/cafe cafe.wixsite.com/home [::1]""",
}


@pytest.mark.parametrize(("url", "kind"), [(url, kind) for kind, urls in EXAMPLES.items() for url in urls.split()])
def test_kind(url, kind):
    assert website_kind(f"https://{url}") == kind


@pytest.mark.parametrize(
    ("hosts", "kind"),
    [(website_hosts.SOCIAL, "social"), (website_hosts.DIRECTORIES, "directory")],
    ids=["social", "directory"],
)
def test_every_listed_host_can_match(hosts, kind):
    assert [host for host in hosts.split() if website_kind(f"http://a.{host.replace('*', 'co.uk')}/") != kind] == []
