"""The token in the server's link: the one that the environment gives, or one that is kept from start to start."""

import hashlib
import os
import re
import secrets
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress

import platformdirs

from goodarm.errors import InputError, StorageError
from goodarm.storage import address_of
from goodarm.wording import quote

_BYTES = 24
_KEPT = re.compile(rb"[\w-]{32}")


def given_token() -> str | None:
    """Return the token in GOODARM_TOKEN, if that is set."""
    token = os.environ.get("GOODARM_TOKEN")
    if token is not None and not re.fullmatch(r"[!-~]{1,1000}", token):
        cause = "cannot be sent in a header" if token else "is empty"
        raise InputError(
            f"GOODARM_TOKEN {cause}. Give up to 1,000 ASCII characters with no spaces, or unset it for a random token."
        )
    return token


class KeptToken:
    """A random token for one served place, so that the link to a study never opens its whole folder.

    It lies among the user's own state, since a folder of studies gets shared, synced and committed.
    """

    def __init__(self, place: str, *, renew: bool, warn: Callable[[str], None]) -> None:
        name = hashlib.sha256(os.fsencode(address_of(place))).hexdigest()[:32]
        self._path = platformdirs.user_state_path("goodarm", appauthor=False) / "tokens" / name
        self._token = secrets.token_urlsafe(_BYTES)
        if not renew and self._read():
            return
        is_spoiled = not renew and os.path.exists(self._path)
        try:
            self._write()
        except OSError as error:
            cause = f"The token cannot be kept in {quote(str(self._path.parent))}: {error.strerror}."
            if renew:
                raise StorageError(f"{cause} Make that writable. The old links have not been ended.") from None
            warn(f"{cause} This link ends with the server, unless you set GOODARM_TOKEN.")
        else:
            if is_spoiled:
                warn(
                    "The kept token was damaged, or open to other users. This link is new, and the old ones are ended."
                )

    def __call__(self) -> str:
        """Return the token, which another start may have renewed."""
        self._token = self._read() or self._token
        return self._token

    def _read(self) -> str | None:
        """Return the kept token, unless someone else could have read or chosen it."""
        with suppress(OSError), self._path.open("rb") as file:
            status, token = os.fstat(file.fileno()), file.read().strip()
            is_private = sys.platform == "win32" or (status.st_uid == os.geteuid() and not status.st_mode & 0o077)
            if is_private and _KEPT.fullmatch(token):
                return token.decode()
        return None

    def _write(self) -> None:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=self._path.parent)  # for its owner alone, from the first
        with open(descriptor, "w", encoding="ascii") as file:
            file.write(f"{self._token}\n")
            file.flush()
            os.fsync(descriptor)  # or a crash could bring the old links back
        os.replace(draft, self._path)
