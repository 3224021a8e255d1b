"""Runs in the guest, and starts processes for support/guest.py: a line of JSON in, a line out."""

import json
import os
import select
import signal
import sys

processes = {}  # by pid: the descriptors of its stdout and stderr, then its status once it has one


def start(command):
    streams = [os.memfd_create(name) for name in ("stdout", "stderr")]
    actions = [(os.POSIX_SPAWN_OPEN, 0, "/dev/null", os.O_RDONLY, 0),
               (os.POSIX_SPAWN_DUP2, streams[0], 1), (os.POSIX_SPAWN_DUP2, streams[1], 2)]
    pid = os.posix_spawnp(command[0], command, os.environ, file_actions=actions, setsid=True,
                          setsigdef=(signal.SIGPIPE, signal.SIGINT, signal.SIGQUIT))
    processes[pid] = [*streams, None]
    return pid


def look(pid, timeout):
    """The status, which is None while it runs, and all the output so far."""
    *streams, status = processes[pid]
    if status is None:
        handle = os.pidfd_open(pid)
        if select.select([handle], [], [], timeout)[0]:
            status = processes[pid][2] = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        os.close(handle)
    return [status, *(os.pread(fd, os.fstat(fd).st_size, 0).decode(errors="replace")
                      for fd in streams)]


def send(pid, number):
    os.kill(pid, number)


def end(pid):
    """Kills the process and its group, if they still run, and forgets it."""
    if processes[pid][2] is None:
        os.killpg(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
    for fd in processes.pop(pid)[:2]:
        os.close(fd)


def read(path):
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()


def write(path, text):
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)


def serve():
    requests = {function.__name__: function for function in (start, look, send, end, read, write)}
    print(json.dumps({"result": "ready"}), flush=True)
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        try:
            answer = {"result": requests[name](*arguments)}
        except OSError as error:
            answer = {"error": f"{name} {arguments}: {error}"}
        print(json.dumps(answer), flush=True)


serve()
