"""Positions are right, code is never taken for markup, and an edit changes no other byte."""

import pytest

from provider_mcp.pages.page import Edit, Page


def page(text, name="index.html", encoding="utf-8"):
    return Page((name,), text.encode(encoding))


def sources(read):
    return [tag.get("src") for tag in read.tags if tag.name == "img"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.html", "<!-- <img src=no> --><script>'<img src=no>'</script><textarea><img src=no></textarea><IMG SRC=a>"),
        ("a.html", "<p title='<img src=no>'><noscript><img src='a'></noscript>"),
        ("a.html", "---\ntitle: <img src=no>\n---\n{% comment %}<img src=no>{% endcomment %}<img src=a>"),
        ("a.html", "<script>x={{a:1</script><img src=a><script>}}</script>"),
        ("a.php", "<?php echo '?> <img src=no>'; /* ?> <img src=no> */ // it's\n ?><img src=a><?php '<img src=no>'"),
        ("a.php", "<?php $a = <<<X\n it's ?> <img src=no>\nX;\n?><img src=a>"),
        ("a.liquid", "{{ '<img src=no>' }}{% if a > b %}<img src=a>{% endif %}"),
        ("a.astro", "---\nlet a = '<img src=no>'\n---\n{/* <img src=no> */}<Img src=no />{on && <img src=a />}"),
        ("a.astro", "<p set:html={'<img src=no>'} />{'<img src=no>'}<img src=a>"),
        ("a.svelte", "{#if a <b}{@html '<img src=no>'}<img on:load={() => go()} src='a'>{/if}"),
        ("a.vue", "<template>{{ '<img src=no>' }}<img src=a></template>"),
        ("a.vue", "<textarea v-model='a>' /><iframe/><img src=a><textarea><img src=no></textarea>"),
        ("a.astro", "<script src='b' /><Title><img src=a></Title><script>'<img src=no>'</script>"),
        ("a.tsx", "const é = '<img src=\"no\" />'; const A = <T,>(a: T) => <p>😀{/* <img /> */}<img src='a' /></p>"),
    ],
)
def test_only_real_tags_are_found(name, text):
    assert sources(page(text, name)) == ["a"]


@pytest.mark.parametrize(
    ("name", "text", "is_readable"),
    [
        ("a.php", '<img alt="<?= $a["b"] ?>">', True),
        ("a.php", "<img <?= $more ?>>", False),
        ("a.blade.php", "<img @if($a->b) hidden @endif>", False),
        ("a.shtml", '<img alt="<!--#echo var="title" -->">', True),
        ("a.html", "<img title=>", False),
        ("a.svelte", '<img alt="of {name}">', True),
        ("a.svelte", "<img {...rest}>", False),
        ("a.vue", '<img :alt="name">', True),
        ("a.vue", '<img v-bind="rest">', False),
        ("a.jsx", "<img alt={name} />", True),
        ("a.jsx", "<img {...rest} />", False),
    ],
)
def test_code_has_no_value(name, text, is_readable):
    (tag,) = page(text, name).tags
    assert (tag.get("alt"), "alt" in tag.attributes, tag.is_readable) == (None, is_readable, is_readable)


def test_positions_and_nesting():
    read = page("😀\r\n<div\rid = 'a>b'><p>x<img src=a.jpg?b&amp;c\r\n hidden/></DIV >")
    div, p, img = read.tags
    assert read.written(div.attributes["id"].span) == "id = 'a>b'"
    assert read.written(div.content) == "<p>x<img src=a.jpg?b&amp;c\r\n hidden/>"
    assert (img.parent, p.parent, p.end_tag, img.get("src")) == (p, div, None, "a.jpg?b&c")
    assert read.text[img.attributes_end :] == "/></DIV >"


def test_a_value_that_holds_the_word_noscript_is_read_as_it_is():
    assert sources(page("<img src=/noscript.png>")) == ["/noscript.png"]


def test_constants_in_jsx_read_as_html():
    (tag,) = page('<img className="a" width={8} alt={"b"} style={{objectPosition: "1% 2%"}} />', "a.jsx").tags
    assert [tag.get(name) for name in ("class", "width", "alt", "style")] == ["a", "8", "b", "object-position:1% 2%"]


def test_css_urls():
    read = page(
        "<style>/* url(no) */\r\n@media print{a:hover{content:'url(no)';background:URL( a ) ,image-set('b' 1x) }}"
        '</style><p style="color:red;background:url(&quot;c d&amp;&quot;)">'
    )
    found = [
        (rule.preludes, each.name, url.url, read.written(url.span))
        for rule in read.rules
        for each in rule.declarations
        for url in each.urls
    ]
    assert found == [
        (("@media print", "a:hover"), "background", "a", "URL( a )"),
        (("@media print", "a:hover"), "background", "b", "'b'"),
        ((), "background", "c d&", "url(&quot;c d&amp;&quot;)"),
    ]


@pytest.mark.parametrize(
    ("encoding", "head"),
    [
        ("utf-8", ""),
        ("utf-8", "\ufeff"),
        ("utf-16-le", "\ufeff"),
        ("utf-16-be", "\ufeff"),
        ("cp1252", ""),
        ("cp1252", "<meta charset=utf-8>"),
        ("cp1252", "<meta charset=latin1>"),
        ("shift_jis", "<meta charset=Shift_JIS>"),
    ],
)
def test_an_edit_keeps_every_other_byte(encoding, head):
    text = f"{head}§±\r\n<img src=old>\r§\n"
    read = page(text, encoding=encoding)
    edited = read.edited([Edit(read.tags[-1].attributes["src"].value_span, "new")])
    assert edited.source == text.replace("old", "new").encode(encoding)
