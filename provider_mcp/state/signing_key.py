"""The key that signs download tokens."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from provider_mcp.core.errors import Refusal
from provider_mcp.store.folder import Folder
from provider_mcp.store.staging import Staged, clear_leftovers

KEY_BYTES = 32


def load_signing_key(state_dir: Path) -> bytes:
    """Reads the key, making it first if need be. Of several first starts at once, one link wins."""
    path = state_dir / "signing.key"
    try:
        if not path.exists():
            _make(path)
        key = path.read_bytes()
    except OSError as error:
        raise Refusal(
            f"The signing key {path} cannot be made or read: {error.strerror}. "
            "The operator must make that folder writable, with free space, or set NEURAL_LABS_STATE_DIR to one that is."
        ) from None
    if len(key) != KEY_BYTES:
        raise Refusal(f"The signing key {path} is damaged. The operator must delete it; a new one is then made.")
    return key


def _make(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with Folder(os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)) as folder, Staged(folder, ()) as draft:
        clear_leftovers(folder)
        draft.file.write(secrets.token_bytes(KEY_BYTES))
        draft.sync(mode=0o600)
        with suppress(FileExistsError):
            draft.link(folder, path.name)
        folder.sync()
