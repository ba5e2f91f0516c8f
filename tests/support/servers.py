"""A PostgreSQL server and a PgBouncer of one test's own, which it may restart or exhaust."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote

import sqlalchemy as sa

from tests.support.ci import lacking

USER = "postgres" if os.getuid() == 0 else None  # both programs refuse to run as root


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def servers_folder():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # the server's user may not be able to enter TMPDIR
        if USER:
            shutil.chown(folder, USER)
        yield Path(folder)


class Server:
    """Its encoding is SQL_ASCII, and it listens only on a socket in its folder."""

    def __init__(self, folder):
        if not (found := glob.glob("/usr/lib/postgresql/*/bin")):
            lacking("PostgreSQL's programs are not installed.")
        self.folder, self._programs = folder, max(found)
        self.host = str(folder).replace("/", "%2F")
        self.url = f"postgresql://goodarm@{self.host}/postgres"
        self._run("initdb", "--username=goodarm", "--auth=trust", "--encoding=SQL_ASCII", "--no-locale", "--no-sync")

    def start(self):
        self._run("pg_ctl", "start", "--log=log", f"--options=-c listen_addresses= -k {self.folder} -p 5432")

    def stop(self, mode="immediate"):
        self._run("pg_ctl", "stop", f"--mode={mode}")

    def _run(self, program, *arguments):
        command = [f"{self._programs}/{program}", "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self.folder, user=USER, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def pooled(url, size, setting="SELECT 1"):
    """Yield the URL of the same study through a PgBouncer in transaction mode, with that many server connections.

    The statement `setting` is run on each of those before each transaction, as if another client had left it so.
    """
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        lacking("pgbouncer is not installed.")
    url, port = sa.make_url(url), free_port()
    with servers_folder() as folder:
        query = setting.replace("'", "''")
        (folder / "pool.ini").write_text(
            f"[databases]\n{url.database} = host={unquote(url.host)} port={url.port or 5432} user={url.username} "
            f"password={url.password} connect_query='{query}'\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = any\npool_mode = transaction\ndefault_pool_size = {size}\nserver_round_robin = 1\n"
            f"server_login_retry = 0.1\nserver_reset_query = {setting}\nserver_reset_query_always = 1\n"
        )
        with subprocess.Popen([program, "--quiet", "pool.ini"], cwd=folder, user=USER) as pooler:
            try:
                while pooler.poll() is None:
                    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                        break
                    time.sleep(0.01)
                yield url.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)
            finally:
                pooler.kill()
