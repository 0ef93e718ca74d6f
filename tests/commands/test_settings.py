import errno
import os
from pathlib import Path

import pytest

from provider_mcp.core.errors import Refusal
from provider_mcp.core.settings import load_settings
from provider_mcp.sources.registry import KEY_VARIABLES
from tests.support.parts import ROOT

CLEAN = "PEXELS_API_KEY=abc$DEF#123\nKLIPY_API_KEY=\nNEURAL_LABS_GOOGLE_DAILY_CALLS=40\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})

    def loaded(content, mode=0o600):
        (tmp_path / ".env").write_bytes(content if isinstance(content, bytes) else content.encode())
        (tmp_path / ".env").chmod(mode)
        return load_settings(KEY_VARIABLES)

    return loaded


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN.strip(),
        CLEAN.replace("=", '="').replace("\n", '"\n'),
        CLEAN.replace("=", "=' ").replace("\n", " ' # a note\n"),
        "export " + CLEAN.replace("\n", "\nexport ", 2),
        "\n# keys\n\t" + CLEAN.replace("=", " = ").replace("\n", " \u00a0\n\n  "),
        CLEAN.replace("KLIPY_API_KEY=", "KLIPY_API_KEY= # not yet"),
    ],
)
def test_a_file_as_people_save_it(load, text):
    settings = load(text)
    assert (settings.keys, settings.google_daily_calls) == ({"PEXELS_API_KEY": "abc$DEF#123"}, 40)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.encode("utf-16-le"), "UTF-8"),
        ("\n\nPEXELS_API_KEY: secret-value\n", "line 3"),
        ('A=1\nPEXELS_API_KEY="secret-value\n', "line 2"),
        ("PEXELS_API_KEY=“secret-value”\n", "PEXELS_API_KEY holds"),
        ("set PEXELS_API_KEY=secret-value\n", "line 1"),
        ('{\n  "PEXELS_API_KEY": "secret-value"\n}', "line 1"),
        ("NEURAL_LABS_LOG_LEVEL=loud\n", "NEURAL_LABS_LOG_LEVEL must be 'debug', 'info'"),
        ("NEURAL_LABS_GOOGLE_DAILY_CALLS=1,000\n", "NEURAL_LABS_GOOGLE_DAILY_CALLS must be a whole number"),
    ],
)
def test_a_bad_file_is_named_and_its_values_are_not(load, content, words):
    with pytest.raises(Refusal, match=words) as refusal:
        load(content)
    assert "secret-value" not in str(refusal.value)


@pytest.mark.parametrize("mode", [0o640, 0o604])
def test_a_file_that_others_can_read_is_refused(load, mode):
    with pytest.raises(Refusal, match=r"chmod 600 \.env"):
        load(CLEAN, mode)


SITE = (
    "# PEXELS_API_KEY=\nVITE_PEXELS_API_KEY=a\nPEXELS_API_KEY_2=${PEXELS_API_KEY}\nNEURAL_LABS_CLIENT=café\n"
    "HTTPS_PROXY=http://127.0.0.1:1\nSSL_CERT_FILE=dev.pem\n"
)


@pytest.mark.parametrize("mode", [0o600, 0o644, 0o777])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("more", ["", 'app.name: "open\n[section]\nsource ./other.sh\nBARE'])
def test_a_sites_own_file_is_neither_refused_nor_used(load, mode, encoding, more):
    assert load((SITE + more).encode(encoding), mode) == load("")
    assert not os.environ.keys() & {"HTTPS_PROXY", "SSL_CERT_FILE"}


def test_a_file_that_cannot_be_opened_is_passed_over_with_a_warning(load, monkeypatch, caplog):
    def denied(path):  # Root can read a file of any mode.
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(Path, "read_bytes", denied)
    assert load(CLEAN).keys == {}
    assert ".env is not used: Permission denied" in caplog.text


def test_the_environment_comes_first(load):
    os.environ.update(PEXELS_API_KEY="", NEURAL_LABS_GOOGLE_DAILY_CALLS="7", NO_PROXY="a")
    settings = load(CLEAN + "HTTPS_PROXY=http://127.0.0.1:1\nNO_PROXY=b")
    assert (settings.keys, settings.google_daily_calls) == ({}, 7)
    assert (os.environ["HTTPS_PROXY"], os.environ["NO_PROXY"]) == ("http://127.0.0.1:1", "a")


def test_the_example_gives_the_defaults(load):
    settings = load((ROOT / ".env.example").read_text())
    assert settings == load("")
    assert (settings.mcp_port, settings.status_port, settings.google_daily_calls) == (8792, 18790, 500)
