"""A host's plain rules are followed. The others excuse no missing picture, and make a link unsure."""

import json

import pytest

BROKEN, UNSURE = ("broken_reference", "index.html"), ("depends_on_host", "index.html")


def configure(site, path, content):
    (site.tools.project / path).write_text(content if isinstance(content, str) else json.dumps(content))


PLAIN = {
    "site/_redirects": "# Old\n/old/:page /:page 301\n/bl%6Fg/* https://blog.example/:splat\n/closed / 410",
    "site/.htaccess": "RewriteCond %{HTTPS} off\nRewriteRule ^(.*)$ https://cafe.example/$1\n"
    'RedirectPermanent /old /\nRedirect 301 "/blog" https://blog.example',
    "netlify.toml": '[[redirects]]\nfrom="/old/*"\nto="/:splat"\n[[redirects]]\nfrom="/blog/*"\nto="https://b.example"',
    "vercel.json": '{"redirects": [{"source": "/old/:rest*", "destination": "/:rest*"}],'
    '"rewrites": [{"source": "/blog/(.*)", "destination": "https://blog.example/$1"}]}',
    "firebase.json": '{"hosting": [{"redirects": [{"source": "/old/:page", "destination": "/:page", "type": 301}],'
    '"rewrites": [{"source": "/blog/**", "function": "blog"}]}]}',
}


@pytest.mark.parametrize("path", PLAIN)
async def test_plain_rules_are_followed(site, path):
    configure(site, path, PLAIN[path])
    site.write("about.html", "About")
    served = "/old/about.html", "/blog", "/blog/2027/a", "/cdn-cgi/l/email", "/.netlify/functions/a", "/api/a"
    site.page("".join(f"<a href={url}>x</a>" for url in (*served, "/old/gone", "/closed", "/blogging.html")))
    assert await site.findings(ignore=["/api/*"]) == [BROKEN] * 3
    assert await site.findings(ignore="https://cafe.example/api, *gone,closed,blog*", site_url="cafe.example") == []


UNREAD = [
    ("vercel.json", {"rewrites": [{"source": "/((?!api/).*)", "destination": "/index.html"}]}),
    ("vercel.json", {"routes": [{"handle": "filesystem"}, {"src": "/(.*)", "dest": "/index.html"}]}),
    ("firebase.json", {"hosting": {"rewrites": [{"regex": "^/menu/.*", "destination": "/index.html"}]}}),
    ("site/.htaccess", "RewriteCond %{REQUEST_FILENAME}.php -f\nRewriteRule ^ %{REQUEST_URI}.php [L]"),
    ("site/.htaccess", "DirectoryIndex home.html"),
    ("site/_redirects", "https://cafe.example/menu/* /index.html 301"),
    ("site/_redirects", "/* /photo.jpg 302 Country=de"),
    ("site/200.html", "<div id=app></div>"),
]


@pytest.mark.parametrize(("path", "content"), UNREAD)
async def test_any_other_rule_makes_a_link_unsure_and_excuses_no_file(site, path, content):
    configure(site, path, content)
    site.page("<a href=/menu/wine>Wine</a><img alt src=/menu/gone.jpg><a href=/menu/gone.pdf>List</a>")
    assert await site.findings() == [BROKEN, BROKEN, UNSURE]
    assert await site.findings(ignore=["/menu"]) == []


TO_THE_BARE_NAME = {
    "vercel.json": {
        "redirects": [{"source": "/:path*", "has": [{"type": "host"}], "destination": "https://a.example/:path*"}]
    },
    "site/_redirects": "/* https://a.example/:splat 301 Country=de\n/shop/* /index.html 200 Role=staff",
    "site/.htaccess": "RewriteCond %{REQUEST_URI} !^/a\nRewriteRule ^ https://a.example%{REQUEST_URI} [R=301]",
}


@pytest.mark.parametrize("path", TO_THE_BARE_NAME)
async def test_a_conditional_move_to_another_name_serves_nothing(site, path):
    configure(site, path, TO_THE_BARE_NAME[path])
    site.page("<a href=gone.html>Gone</a><img alt src=gone.jpg>")
    assert await site.findings() == [BROKEN] * 2


@pytest.mark.parametrize(
    ("url", "file", "path", "content"),
    [
        ("/about", "about.html", "vercel.json", {"cleanUrls": True}),
        ("/about", "about.html", "netlify.toml", ""),
        ("/about", "about.html", "site/CNAME", "cafe.example"),
        ("menu.html", "menu.md", "site/_config.yml", "title: Cafe"),
    ],
)
async def test_an_ending_is_added_only_where_the_hosts_files_say_so(site, url, file, path, content):
    site.write(file, "Words")
    site.page(f"<a href={url}>x</a>")
    assert (await site.findings(), site.audit["ok"]) == ([UNSURE], True)
    configure(site, path, content)
    assert await site.findings() == []
