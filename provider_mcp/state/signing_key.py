"""The key that signs download tokens."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from provider_mcp.errors import Refusal

KEY_BYTES = 32


def load_signing_key(state_dir: Path) -> bytes:
    """Reads the key, making it first if need be. Of several first starts at once, one link wins."""
    path = state_dir / "signing.key"
    try:
        if not path.exists():
            state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=state_dir) as draft:
                draft.write(secrets.token_bytes(KEY_BYTES))
                draft.flush()
                os.fsync(draft.fileno())
                with suppress(FileExistsError):
                    os.link(draft.name, path)
        key = path.read_bytes()
    except OSError as error:
        raise Refusal(
            f"The signing key {path} cannot be made or read: {error.strerror}. "
            "The operator must make that folder writable, or set NEURAL_LABS_STATE_DIR to one that is."
        ) from None
    if len(key) != KEY_BYTES:
        raise Refusal(f"The signing key {path} is damaged. The operator must delete it; a new one is then made.")
    return key
