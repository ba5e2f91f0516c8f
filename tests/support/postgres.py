"""Studies in the real PostgreSQL server that GOODARM_TEST_POSTGRES names, and a link to it that can be cut."""

import os
import select
import socket
import threading
import uuid
from contextlib import contextmanager, suppress

import sqlalchemy as sa

from tests.support.ci import lacking


@contextmanager
def postgres_study():
    """Yield the URL of a study that nobody else uses, and drop its tables afterwards."""
    if not (server := os.environ.get("GOODARM_TEST_POSTGRES")):
        lacking("GOODARM_TEST_POSTGRES holds no PostgreSQL URL. .ci/run starts a server and sets it.")
    name = f"test_{uuid.uuid4().hex[:12]}"
    url = sa.make_url(server).update_query_dict({"study": name}).render_as_string(hide_password=False)
    yield url
    run_sql(url, "DROP TABLE IF EXISTS {log}, {snapshot}")


@contextmanager
def postgres_schema():
    """Yield a URL that names no study, and sees only an empty schema of its own."""
    with postgres_study() as named:
        url = sa.make_url(named)
        schema = url.query["study"]
        run_sql(named, f"CREATE SCHEMA {schema}")
        url = url.difference_update_query(["study"]).update_query_dict({"options": f"-csearch_path={schema}"})
        try:
            yield url.render_as_string(hide_password=False)
        finally:
            run_sql(named, f"DROP SCHEMA {schema} CASCADE")


def run_sql(storage, statement):
    """Run a statement behind goodarm's back, on a URL or a path. {log} and {snapshot} stand for the study's tables."""
    if str(storage).startswith("postgresql:"):
        url = sa.make_url(storage)
        prefix = f"goodarm_{url.query['study']}"
        url = url.set(drivername="postgresql+psycopg").difference_update_query(["study"])
    else:
        url, prefix = f"sqlite:///{storage}", "goodarm"
    statement = statement.replace("{log}", f"{prefix}_log").replace("{snapshot}", f"{prefix}_snapshot")
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        result = connection.exec_driver_sql(statement)
        return result.all() if result.returns_rows else None


class Relay:
    """Passes connections on to the server, so that one test can lose its database while the others keep theirs."""

    def __init__(self, url):
        url = sa.make_url(url)
        self._server = url.host, url.port or 5432
        self._listener = socket.create_server(("127.0.0.1", 0))
        url = url.set(host="127.0.0.1", port=self._listener.getsockname()[1]).update_query_dict({"sslmode": "disable"})
        self.url = url.render_as_string(hide_password=False)
        self.is_up = True
        self.loses_answer_to = None  # the next statement with these bytes reaches the server, and then the link drops
        self.loses = None  # the link drops in place of the next statement with these bytes
        self.stays_down = False  # after an answer is lost
        self._clients = []
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        """Drop every connection, and each new one until `is_up` is set again."""
        self.is_up = False
        while self._clients:
            with suppress(OSError):
                self._clients.pop().shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut()
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self._clients.append(client)
                threading.Thread(target=self._carry, args=(client,), daemon=True).start()

    def _carry(self, client):
        with suppress(OSError), client, socket.create_connection(self._server) as server:
            while self.is_up:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                if source is client and self.loses and self.loses in data:
                    self.loses = None
                    return
                (server if source is client else client).sendall(data)
                if source is client and self.loses_answer_to and self.loses_answer_to in data:
                    self.loses_answer_to = None
                    server.recv(65536)
                    self.is_up = not self.stays_down
                    return
