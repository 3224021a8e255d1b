"""The split of PostgreSQL's waiting time under pgbench, beside what pg_stat_activity says of it."""

import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.measure import TUI_TOP, Command, show
from support.product import Stacks
from support.waiting import MARKS, per_task, waiter_of
from support.workloads import running

SECONDS, CLIENTS = 10, 8
# For each kind of wait: the server's function, and how the server itself reports it.
KINDS = {
    "row locks": ("ProcSleep", "wait_event_type = 'Lock'"),
    "fdatasync of the log": ("fdatasync", "wait_event = 'WALSync'"),
    "lightweight locks": ("PGSemaphoreLock", "wait_event_type = 'LWLock'"),
    "the client": ("secure_read", "wait_event = 'ClientRead'"),
}
SHARES = ", ".join(f"avg((({condition}) IS TRUE)::int)" for _, condition in KINDS.values())
POLL = f"""
CREATE TEMP TABLE seen (wait_event_type text, wait_event text);
DO $$ DECLARE until timestamptz := clock_timestamp() + interval '{SECONDS} s'; BEGIN
  WHILE clock_timestamp() < until LOOP
    INSERT INTO seen SELECT wait_event_type, wait_event FROM pg_stat_activity WHERE application_name = 'pgbench';
    PERFORM pg_stat_clear_snapshot(), pg_sleep(0.002 + random() * 0.006);
  END LOOP; END $$;
SELECT {SHARES} FROM seen;"""


def program(name: str) -> Path:
    return max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))


@contextmanager
def server() -> Iterator[Command]:
    """Gives the arguments that connect to it. /tmp may be in memory, where fdatasync takes no time."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder, socket.socket() as free:
        shutil.chown(folder, "postgres")
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        free.close()

        def manage(name: str, *args: str) -> None:
            subprocess.run([program(name), "-D", folder, *args], user="postgres", cwd=folder, check=True,
                           stdout=subprocess.DEVNULL)

        manage("initdb", "-N", "-A", "trust")
        manage("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}", "-w", "start")
        try:
            yield ["-h", "127.0.0.1", "-p", str(port), "-U", "postgres", "postgres"]
        finally:
            manage("pg_ctl", "-m", "immediate", "stop")


def ask(connection: Command, query: str) -> str:
    return subprocess.check_output([program("psql"), *connection, "-XAtq", "-c", query], text=True)


def is_wait_in(stack: tuple[str, ...], function: str) -> bool:
    """The server does not count a backend that was preempted on its way as waiting."""
    waiter = waiter_of(stack)
    return function in waiter and waiter[-1] in MARKS[:2]


def compare(connection: Command, scale: int) -> None:
    subprocess.run([program("pgbench"), *connection, "-iq", "-s", str(scale)], check=True, capture_output=True)
    with running(program("pgbench"), *connection, "-n", "-c", CLIENTS, "-T", 10 * SECONDS, stdout=subprocess.DEVNULL):
        pids: list[str] = []
        while len(pids) != CLIENTS:
            pids = ask(connection, "SELECT pid FROM pg_stat_activity WHERE application_name = 'pgbench'").split()
        with running(*per_task(), TUI_TOP, "record", "-e", "wall", "-p", ",".join(pids), "--duration", SECONDS,
                     "--format", "folded", "-o", "-", stdout=subprocess.PIPE, text=True) as recorder:
            shares = map(float, ask(connection, POLL).split("|"))
            stacks = Stacks.parse(recorder.communicate()[0])
    for (kind, (function, _)), theirs in zip(KINDS.items(), shares):
        ours = stacks.share(lambda stack, function=function: is_wait_in(stack, function))
        show(f"scale {scale}: {kind}", f"{ours:.1%}", f"{theirs:.1%}", "peer: pg_stat_activity", None)


def main() -> None:
    with server() as connection:
        compare(connection, 1)
        compare(connection, 10)
