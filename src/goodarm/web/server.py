"""The socket and the link, and Uvicorn to serve them."""

import errno
import ipaddress
import socket
import urllib.parse

import uvicorn

from goodarm.errors import InputError
from goodarm.study import Study
from goodarm.study.catalog import Catalog
from goodarm.web.app import create_app
from goodarm.web.guard import Token, current
from goodarm.web.home.app import create_home
from goodarm.wording import quote, setting

_SECONDS_TO_FINISH = 5


def listen(host: str, port: int) -> socket.socket:
    """Return a listening socket. Connections queue on it until the server runs."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda option: option[0] != socket.AF_INET)
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None)
        if number in (errno.EADDRINUSE, errno.EACCES):
            cause = "is in use" if number == errno.EADDRINUSE else "is reserved"
            raise InputError(
                f"Port {port} {cause}. Give another with {setting('port')}, or 0 for any free one."
            ) from None
        raise InputError(
            f"Cannot listen on {quote(host)}: {error}. Give {setting('host')} an address of this machine, or 0.0.0.0 "
            "for all."
        ) from None
    # Uvicorn writes headers and body apart, so Nagle's algorithm would hold each answer for the client's delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server:
    """Serves one study, or all those of a catalog, on a listening socket."""

    def __init__(self, served: Study | Catalog, listener: socket.socket, token: Token) -> None:
        host, port = listener.getsockname()[:2]
        address = ipaddress.ip_address(host)
        name = socket.gethostname() if address.is_unspecified else f"[{host}]" if address.version == 6 else host
        self.link = f"http://{name}:{port}/?token={urllib.parse.quote(current(token), safe='')}"
        self.loopback = address.is_loopback
        self._listener = listener
        config = uvicorn.Config(
            create_app(served, token, loopback=self.loopback)
            if isinstance(served, Study)
            else create_home(served, token, loopback=self.loopback),
            access_log=False,  # it would show the token in links
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until `stop`, SIGINT or SIGTERM, finish the requests under way, and raise any such signal again."""
        self._server.run([self._listener])

    def stop(self) -> None:
        """Have `run` come to its end."""
        self._server.should_exit = True
