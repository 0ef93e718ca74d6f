from tests.support.clients import SLUG


def test_the_options_of_the_audit_and_the_credits(run, tmp_path):
    (dist := tmp_path / "projects" / SLUG / "dist").mkdir(parents=True)
    (dist / "index.html").write_text("<a href=/shop/api/a>A</a><a href=https://jo.example/shop/blog/b>B</a>")
    options = "audit", SLUG, "--directory", "dist", "--site-url", "jo.example/shop", "--ignore", "/api/*"
    failed = run(*options)
    assert (failed.returncode, failed.stdout.count("broken_reference"), "/blog/b" in failed.stdout) == (1, 1, True)
    assert run(*options, "--ignore", "/shop/blog").stdout == "Audit passed: no findings.\n"
    assert run("audit", SLUG, "--site-url", "not one").stderr.startswith("Error: --site-url must be a web address")
    assert run("credits", SLUG, "--directory", "dist").returncode == 0
