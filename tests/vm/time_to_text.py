"""Runs in the guest: time_to_text.py TEXT COMMAND... runs the command until it writes TEXT in one piece.

It prints the command's output as JSON, each piece with its time. A screen that is updated in parts
can show the text sooner, which replaying them outside the guest finds at no cost to the run.
"""

import json
import os
import pty
import select
import signal
import sys
import termios
import time

PATIENCE_SECONDS = 150


def output_until(text: bytes, command: list[str]) -> list[tuple[float, str]]:
    began = time.monotonic()
    pid, terminal = pty.fork()
    if pid == 0:
        termios.tcsetwinsize(0, (30, 120))
        os.execvpe(command[0], command, os.environ | {"TERM": "linux"})
    try:
        shown, pieces = b"", []
        while text not in shown:
            left = began + PATIENCE_SECONDS - time.monotonic()
            if left <= 0 or not select.select([terminal], [], [], left)[0]:
                sys.exit(f"{command[0]} never showed {text.decode()}")
            shown += (piece := os.read(terminal, 65536))
            pieces.append((time.monotonic() - began, piece.hex()))
        return pieces
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


print(json.dumps(output_until(sys.argv[1].encode(), sys.argv[2:])))
