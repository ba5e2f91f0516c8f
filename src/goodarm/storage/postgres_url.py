"""Reads a PostgreSQL URL as libpq does, and keeps its password out of every message."""

import re
from itertools import zip_longest
from urllib.parse import parse_qs, unquote
from urllib.parse import quote as percent_encoded

from goodarm.errors import InputError, missing_extra
from goodarm.wording import quote

STUDY_NAME = "[a-z0-9_]{1,40}"
_UNREADABLE = (
    "The database URL cannot be read. Write postgresql://user:password@host:port/database?keyword=value, "
    "with libpq's keywords, and with an @ in the password or after the host as %40."
)
_PARTS = re.compile(
    r"[\w+]+://(?:(?P<user>[^:/]*)(?::(?P<password>[^@]*))?@)?(?P<place>[^?@]*)(?:\?(?P<query>.*))?", re.DOTALL
)


class PostgresUrl:
    """The `study` that a URL names, and libpq's `keywords` for its server. `str` gives it without secrets."""

    def __init__(self, text: str) -> None:
        try:
            from psycopg import ProgrammingError
            from psycopg.conninfo import conninfo_to_dict
        except ImportError:
            raise missing_extra("postgres", "A PostgreSQL URL") from None
        if (parts := _PARTS.fullmatch(text)) is None:
            raise InputError(_UNREADABLE)
        # libpq would end a password at a /, and take the rest of it for the database, which messages show.
        login = {key: unquote(parts[key]) for key in ("user", "password") if parts[key]}
        self.query = parts["query"] or ""
        query = parse_qs(self.query)
        values = [*login.values(), unquote(parts["place"]), *(value for given in query.values() for value in given)]
        # A stray @, ? or & puts a piece of the password into another part.
        if (parts["password"] and "@" in self.query) or re.search("password=|\0", " ".join(values), re.I):
            raise InputError(_UNREADABLE)
        studies = query.pop("study", [])
        options = {key: given[-1] for key, given in query.items()}
        try:
            text.encode()
            keywords = conninfo_to_dict(f"postgresql://{parts['place']}") | login | options
            conninfo_to_dict(" ".join(f"{percent_encoded(key)}=''" for key in keywords))  # refuses an unknown keyword
        except (ProgrammingError, ValueError):
            raise InputError(_UNREADABLE) from None  # libpq's own message repeats the URL
        self.keywords = {key: str(value) for key, value in keywords.items()}
        if not re.fullmatch(r"[0-9,]*", self.keywords.get("port", "")):  # it is the password, if the host was left out
            raise InputError(_UNREADABLE)
        self.study = ",".join(studies)
        if studies and not re.fullmatch(STUDY_NAME, self.study):
            raise InputError(f"The URL names the study {quote(self.study)}. Use up to 40 of a-z, 0-9 and _.")
        self.prefix = f"goodarm_{self.study}" if self.study else "goodarm"  # of its tables' names
        secrets = [login.get("password"), *(value for key in query if "password" in key for value in query[key])]
        self._secrets = [form for secret in secrets if secret for form in (secret, percent_encoded(secret))]

    def __str__(self) -> str:
        user, hosts, ports, database = (self.keywords.get(key, "") for key in ("user", "host", "port", "dbname"))
        servers = (
            (f"[{host}]" if ":" in host else percent_encoded(host, safe="")) + (port and f":{port}")
            for host, port in zip_longest(hosts.split(","), ports.split(","), fillvalue="")
        )
        study = self.study and f"?study={self.study}"
        return f"postgresql://{user and f'{user}@'}{','.join(servers)}{database and f'/{database}'}{study}"

    def masked(self, text: str) -> str:
        """Return a driver's message without the passwords."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text
