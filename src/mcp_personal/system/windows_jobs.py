"""Windows's job objects, which do for a child what a process group and a lifeline do on Linux."""

import sys
import weakref
from functools import cache
from typing import Any

CREATE_SUSPENDED = 0x4
CREATE_NEW_PROCESS_GROUP = 0x200  # Ctrl+C then reaches only us, as with a new session.
JOB_EXTENDED_LIMITS = 9  # Names JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which these are facts:
JOB_LIMITS_BYTES, JOB_LIMIT_FLAGS_OFFSET = 144, 16
JOB_KILL_ON_CLOSE = 0x2000
PROCESS_JOB_RIGHTS = 0x1 | 0x100 | 0x800  # To terminate, to set a quota, and to resume.


@cache
def windows_calls() -> Any:
    import ctypes
    from ctypes.wintypes import BOOL, DWORD, HANDLE, LPVOID
    from types import SimpleNamespace

    loader: Any = ctypes  # Its stubs have these names only on Windows.
    kernel = loader.WinDLL("kernel32", use_last_error=True)

    def check(result: int, *_: object) -> int:
        if not result:
            raise loader.WinError(loader.get_last_error())
        return result

    def declare(function: Any, returns: type, *takes: type) -> Any:
        function.restype, function.argtypes, function.errcheck = returns, takes, check
        return function

    resume = loader.WinDLL("ntdll").NtResumeProcess
    resume.argtypes = [HANDLE]
    return SimpleNamespace(
        new_job=declare(kernel.CreateJobObjectW, HANDLE, LPVOID, LPVOID),
        set_limits=declare(kernel.SetInformationJobObject, BOOL, HANDLE, DWORD, LPVOID, DWORD),
        open_process=declare(kernel.OpenProcess, HANDLE, DWORD, BOOL, DWORD),
        assign=declare(kernel.AssignProcessToJobObject, BOOL, HANDLE, HANDLE),
        terminate=declare(kernel.TerminateJobObject, BOOL, HANDLE, DWORD),
        close=declare(kernel.CloseHandle, BOOL, HANDLE),
        resume=resume,
    )


class WindowsJob:
    """Windows ends a job's processes when its last handle closes, so also when we are killed."""

    def __init__(self) -> None:
        calls = windows_calls()
        self.handle = calls.new_job(None, None)
        weakref.finalize(self, calls.close, self.handle).atexit = False
        limits = bytes(JOB_LIMIT_FLAGS_OFFSET) + JOB_KILL_ON_CLOSE.to_bytes(4, sys.byteorder)
        limits = limits.ljust(JOB_LIMITS_BYTES, b"\0")
        calls.set_limits(self.handle, JOB_EXTENDED_LIMITS, limits, len(limits))

    def adopt(self, pid: int) -> None:
        """Take in a process that began suspended, so that it has no children yet, and run it."""
        calls = windows_calls()
        process = calls.open_process(PROCESS_JOB_RIGHTS, False, pid)
        try:
            calls.assign(self.handle, process)
            if status := calls.resume(process):
                raise OSError(f"Cannot start a child process: status {status & 0xFFFF_FFFF:#x}.")
        finally:
            calls.close(process)

    def end(self) -> None:
        windows_calls().terminate(self.handle, 1)
