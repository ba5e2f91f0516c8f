"""A child process on Windows, in a job object, which ends all that it started even if goodarm is killed."""

import ctypes
import os
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from ctypes import wintypes
from typing import IO

from goodarm.wording import quote

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_KILL_ON_JOB_CLOSE = 0x2000
_DIE_ON_UNHANDLED_EXCEPTION = 0x400  # a crash would otherwise wait on a dialog
_EXTENDED_LIMITS = 9
_SET_QUOTA, _TERMINATE, _SUSPEND_RESUME = 0x100, 0x1, 0x800

# Windows hands a batch file to cmd.exe, which reads these as commands and variables, however they are quoted.
_BATCH_FILE = re.compile(r"\.(bat|cmd)[. ]*$", re.IGNORECASE)
_SHELL_SIGNS = re.compile(r'[&|<>^%!"()\r\n]')

_kernel, _native = ctypes.WinDLL("kernel32", use_last_error=True), ctypes.WinDLL("ntdll")
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

    class _Basic(ctypes.Structure):
        _fields_ = (
            ("times", ctypes.c_int64 * 2),
            ("flags", wintypes.DWORD),
            ("working_set", ctypes.c_size_t * 2),
            ("processes", wintypes.DWORD),
            ("affinity", ctypes.c_size_t),
            ("classes", wintypes.DWORD * 2),
        )

    _fields_ = (("basic", _Basic), ("io", ctypes.c_uint64 * 6), ("memory", ctypes.c_size_t * 4))


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


class ProcessGroup:
    """A running command and its descendants. Their output and their errors each go to a function or into a file."""

    def __init__(self, words: Sequence[str], *sinks: Callable[[bytes], None] | IO[bytes]) -> None:
        out, err = (subprocess.PIPE if callable(sink) else sink for sink in sinks)
        if _BATCH_FILE.search(words[0]) and (unsafe := next(filter(_SHELL_SIGNS.search, words[1:]), None)):
            raise ValueError(f"a batch file would read {quote(unsafe)} as code, so call the program itself")
        with ExitStack() as undo:
            job = self._job = wintypes.HANDLE(_checked(_kernel.CreateJobObjectW(None, None)))
            undo.callback(_kernel.CloseHandle, job)
            limits = _JobLimits()
            limits.basic.flags = _KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION
            _checked(
                _kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
            )
            # It starts nothing before it is in the job. With a console of its own, Ctrl-C cannot pass for its failure.
            child = self.child = subprocess.Popen(
                words,
                bufsize=0,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                creationflags=_CREATE_SUSPENDED | subprocess.CREATE_NO_WINDOW,
            )
            undo.callback(child.kill)
            self._adopt(child.pid)
            # Windows cannot wait on several pipes at once.
            self._readers = [
                threading.Thread(target=_drain, args=(pipe, sink), daemon=True)
                for pipe, sink in zip((child.stdout, child.stderr), sinks, strict=True)
                if pipe is not None
            ]
            for reader in self._readers:
                reader.start()
            undo.pop_all()

    def _adopt(self, pid: int) -> None:
        process = wintypes.HANDLE(_checked(_kernel.OpenProcess(_SET_QUOTA | _TERMINATE | _SUSPEND_RESUME, False, pid)))
        try:
            _checked(_kernel.AssignProcessToJobObject(self._job, process))
            if status := _native.NtResumeProcess(process):
                raise ctypes.WinError(_native.RtlNtStatusToDosError(status))
        finally:
            _kernel.CloseHandle(process)

    def is_printing(self) -> bool:
        return any(reader.is_alive() for reader in self._readers)

    def read(self, seconds: float) -> None:
        """Wait up to that long for the output's end."""
        if reader := next((reader for reader in self._readers if reader.is_alive()), None):
            reader.join(seconds)

    def terminate(self) -> None:
        """Windows has no signal that asks a program to end."""
        _kernel.TerminateJobObject(self._job, 1)

    def close(self) -> None:
        self.terminate()
        _kernel.CloseHandle(self._job)
        self.child.wait()
        for reader in self._readers:
            reader.join(5)  # the pipes close with the job, and a starved reader may not have had the last line yet


def _drain(pipe: IO[bytes], add: Callable[[bytes], None]) -> None:
    with pipe:
        while chunk := os.read(pipe.fileno(), 1 << 16):
            add(chunk)
