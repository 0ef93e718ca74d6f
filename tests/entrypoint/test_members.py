import hashlib
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from entrypoint.members import Member, Members
from provider_mcp.core.errors import Refusal
from tests.entrypoint.helpers import entrypoint


@pytest.fixture
def members(tmp_path):
    return Members(tmp_path / ".local/state/neural-labs-tools")


def test_add_prints_the_address_then_the_token_and_stores_only_its_digest(tmp_path, members):
    printed = entrypoint(tmp_path, "members", "add", "editor", NEURAL_LABS_WORKSPACE_STATUS_PORT="19000").stdout
    token = printed.splitlines()[-1]

    assert "http://127.0.0.1:19000/settings/plugins" in printed
    assert members.holding(token).name == "editor"
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert token.encode() not in stored
    assert hashlib.sha256(token.encode()).hexdigest().encode() in stored
    assert members.path.stat().st_mode & 0o777 == 0o600


def test_list_shows_who_is_disabled(tmp_path, members):
    members.add("editor")
    members.add("designer@example.com")

    assert entrypoint(tmp_path, "members", "disable", "EDITOR").returncode == 0

    rows = [line.split()[:2] for line in entrypoint(tmp_path, "members", "list").stdout.splitlines()]
    assert rows == [["designer@example.com", "active"], ["editor", "disabled"]]


def test_a_misspelt_name_disables_nobody_and_says_so(tmp_path, members):
    members.add("editor")

    result = entrypoint(tmp_path, "members", "disable", "edtior")

    assert result.returncode == 1
    assert result.stderr.startswith("Error: No member is named 'edtior'")
    assert members.named("editor").active


def test_adding_an_active_member_again_keeps_their_token(members):
    token = members.add("editor")

    with pytest.raises(Refusal, match="already a member"):
        members.add("Editor")
    assert members.holding(token).active


def test_a_member_who_is_added_back_does_not_revive_the_old_token(members):
    old = members.add("editor")
    members.disable("editor")

    new = members.add("editor")

    assert members.holding(old) is None
    assert members.holding(new).active


@pytest.mark.parametrize("name", ["", "a:b", "two words", "line\n", "<b>", "\N{KELVIN SIGN}ey", "x" * 255])
def test_names_that_could_not_sign_in_are_refused(members, name):
    with pytest.raises(Refusal, match="cannot be a member's name"):
        members.add(name)


def test_simultaneous_first_writes_lose_nobody(members):
    names = [f"member{number:02}" for number in range(16)]

    with ThreadPoolExecutor(16) as pool:
        tokens = list(pool.map(members.add, names))

    assert [members.holding(token).name for token in tokens] == names


def test_format_1_opens(members):
    """Written out here, not through the code, since every later release must open these files."""
    members.path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(members.path)) as db:
        db.executescript(f"""
            CREATE TABLE members (name TEXT PRIMARY KEY COLLATE NOCASE, token_sha256 TEXT NOT NULL UNIQUE,
                                  active INTEGER NOT NULL, issued_on TEXT NOT NULL);
            INSERT INTO members VALUES ('editor', '{hashlib.sha256(b"nlt_old").hexdigest()}', 1, '2027-01-02');
            PRAGMA user_version = 1;
        """)

    assert members.holding("nlt_old") == Member("editor", True, "2027-01-02")


def test_a_later_format_is_refused_and_left_alone(members):
    members.add("editor")
    with closing(sqlite3.connect(members.path)) as db:
        db.execute("PRAGMA user_version = 2")
    before = members.path.read_bytes()

    with pytest.raises(Refusal, match="later release"):
        members.add("designer")
    assert members.path.read_bytes() == before


def test_a_damaged_list_is_named_and_left_alone(members):
    members.add("editor")
    members.path.write_bytes(b"not a database" * 100)

    with pytest.raises(Refusal, match=r"members\.sqlite3 cannot be used"):
        members.add("designer")
    assert members.path.read_bytes() == b"not a database" * 100
