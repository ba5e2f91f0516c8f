"""The manual's pages, and a shell in which to follow one as a reader would."""

import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]

_FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.DOTALL | re.MULTILINE)
_PATIENCE = 300  # seconds for one block, which may have simulators to compile
_PORTS = ("8000", "8786", "8787")  # goodarm serve; Dask's scheduler and its dashboard

# A reader starts a server and types the next command some moments later.
_PRELUDE = """
set -e
await_server() {
    until curl --silent --max-time 5 --output /dev/null "http://127.0.0.1:$1/"; do kill -0 $!; sleep 0.2; done
}
"""


class Example(NamedTuple):
    line: int
    language: str  # "python" or "sh"
    code: str
    shown: str | None


def examples(text):
    """Return a page's examples, each with the `text` block that directly follows it, if there is one."""
    found, fences = [], list(_FENCE.finditer(text))
    for fence, after in zip(fences, [*fences[1:], None], strict=False):
        line, language = text.count("\n", 0, fence.start()) + 1, fence[2]
        if language in ("python", "sh"):
            follows = after and after[2] == "text" and not text[fence.end() : after.start()].strip()
            found.append(Example(line, language, _body(fence), _body(after) if follows else None))
        elif language not in ("text", "json", ""):
            raise ValueError(f"Line {line}: a block of {language} would not be run. Mark it python, sh or text.")
    return found


def _body(fence):
    return re.sub(f"(?m)^{fence[1]}", "", fence[3])


def agrees(shown, printed):
    """Say whether a page shows what was printed. `...` stands for any lines, or within a line for any text."""
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in map(str.rstrip, shown.splitlines())
    )
    return re.fullmatch(pattern, "".join(f"{line.rstrip()}\n" for line in printed.splitlines())) is not None


def links(text):
    """Return the targets of a page's relative links."""
    prose = re.sub(r"`[^`\n]*`", "code", _FENCE.sub("", text))
    return [target for target in re.findall(r"\]\(([^)\s]+)\)", prose) if not re.match(r"[a-z]+:", target)]


def anchors(text):
    """Return the anchors of a page's headings, as GitHub makes them."""
    found = []
    for heading in re.findall(r"(?m)^#+ (.*)", _FENCE.sub("", text)):
        words = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", heading).lower()
        found.append(re.sub(r"[^\w -]", "", words).replace(" ", "-"))
    return {f"{name}-{earlier}" if (earlier := found[:at].count(name)) else name for at, name in enumerate(found)}


class Shell:
    """One bash for a whole page, so that variables, the folder and servers last from block to block."""

    def __init__(self, process, scratch):
        self._process, self._scratch, self._blocks = process, scratch, 0
        with ExitStack() as stack:
            listeners = {port: stack.enter_context(socket.create_server(("127.0.0.1", 0))) for port in _PORTS}
            self._ports = {port: str(listener.getsockname()[1]) for port, listener in listeners.items()}

    def on_free_ports(self, text):
        """Swap the manual's ports for free ones."""
        return re.sub(rf"(--port |127\.0\.0\.1:|localhost:)({'|'.join(_PORTS)})\b", self._swapped, text)

    def _swapped(self, match):
        return match[1] + self._ports[match[2]]

    def run(self, code):
        """Return what a block prints on both streams. Any command that fails is an error."""
        self._blocks += 1
        script, output, done = (self._scratch / f"{self._blocks}.{kind}" for kind in ("sh", "out", "done"))
        patient = re.sub(r"(?m)^(.*goodarm serve\b.*?)( *&)?$", self._served, code)
        patient = re.sub(r"(?m)^dask scheduler .*:8787 &$", rf"\g<0>\nawait_server {self._ports['8787']}", patient)
        script.write_text(self.on_free_ports(patient), "utf-8")
        output.touch()
        self._process.stdin.write(f". {_quoted(script)} </dev/null >>{_quoted(output)} 2>&1; : >{_quoted(done)}\n")
        self._process.stdin.flush()
        deadline = time.monotonic() + _PATIENCE
        while not done.exists() and self._process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.02)
        printed = output.read_text("utf-8")
        ending = "timed out" if self._process.returncode is None else f"exited with {self._process.returncode}"
        assert done.exists(), f"This block {ending}:\n{code}\nIt printed:\n{printed}"
        return printed

    def _served(self, match):
        """Keep a server on loopback and wait for it. One in the foreground is then stopped, as if by its reader."""
        command = re.sub(r"--host \S+", "--host 127.0.0.1", match[1].partition(" #")[0])
        command = re.sub(r" --port \d+", "", command)
        port = self._ports["8000"]
        return f"{command} --port {port} &\nawait_server {port}" + ("" if match[2] else "\nkill $!; wait $! || true")

    def exported(self):
        """Return the variables that the page has exported for goodarm."""
        return dict(line.split("=", 1) for line in self.run("env | grep ^GOODARM_ || true").splitlines())


def _quoted(path):
    return shlex.quote(str(path))


@contextmanager
def shell_in(folder, scratch):
    """Yield a shell. Nothing that it starts outlives the block."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GOODARM_")} | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "OPENBLAS_NUM_THREADS": "1",  # its idle threads would spin at the start of every command
        "PYTHONUNBUFFERED": "1",  # keeps the two streams in the order that a terminal shows
        "PYTHONUTF8": "1",
        "TMPDIR": str(scratch),
        "no_proxy": "127.0.0.1,localhost",
    }
    with subprocess.Popen(
        ["bash"], stdin=subprocess.PIPE, text=True, cwd=folder, env=environment, start_new_session=True
    ) as process:
        try:
            process.stdin.write(_PRELUDE)
            yield Shell(process, scratch)
        finally:
            _end_group(process)


def _end_group(leader):
    """Give a shell's processes two seconds to tidy up, and then kill them."""
    with suppress(ProcessLookupError):
        os.killpg(leader.pid, signal.SIGTERM)
        for _ in range(40):
            time.sleep(0.05)
            leader.poll()
            os.killpg(leader.pid, 0)
        os.killpg(leader.pid, signal.SIGKILL)
