"""Runs in the guest: time_to_text.py TEXT COMMAND... prints the seconds until its terminal shows TEXT."""

import os
import pty
import select
import signal
import sys
import termios
import time

PATIENCE_SECONDS = 150


def seconds_until(text: bytes, command: list[str]) -> float:
    began = time.monotonic()
    pid, terminal = pty.fork()
    if pid == 0:
        termios.tcsetwinsize(0, (30, 120))
        os.execvp(command[0], command)
    try:
        shown = b""
        while text not in shown:
            left = began + PATIENCE_SECONDS - time.monotonic()
            if left <= 0 or not select.select([terminal], [], [], left)[0]:
                sys.exit(f"{command[0]} never showed {text.decode()}")
            shown += os.read(terminal, 65536)
        return time.monotonic() - began
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


print(seconds_until(sys.argv[1].encode(), sys.argv[2:]))
