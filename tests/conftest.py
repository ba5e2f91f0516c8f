import os
import signal

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

# The tests fill every core with processes, each of which would start a pool of threads that it never uses.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# A background job ignores SIGINT, and one under nohup SIGHUP. The processes that tests signal would inherit that,
# whereas a signal that has a handler here is back at its default there.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# Hypothesis also draws the constants of any loaded module, so a worker's earlier tests would change the examples.
providers._get_local_constants = lambda: providers._local_constants


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that needs a browser or PostgreSQL is slow, whatever it does with them."""
    for item in items:
        if "browser" in item.fixturenames or "postgres" in item.nodeid:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """Keep the tokens of `goodarm serve`, in this process and in any that it starts, out of the real home folder."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
            patch.setenv(name, str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture
def unchecked(monkeypatch):
    """Let live studies pass every check of their premises, to test a method or a rule by itself."""
    from goodarm.premises.sample import Doubt  # NumPy must load after its threads are limited

    monkeypatch.setattr("goodarm.study.log.watching.gravest_doubt", lambda *_: Doubt(1.0, ""))
    monkeypatch.setattr("goodarm.study.log.watching.needs_replicates", lambda *_: False)
