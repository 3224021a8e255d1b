"""Runs a command in a private tmux server, types keys, and waits for what the screen shows."""

import re
import shlex
import subprocess
import time
import uuid

from support.product import SANITIZER_STATUS, TUI_TOP, environment

EXIT_LINE = re.compile(r"^\[exit status (\d+)\]", re.MULTILINE)
STYLE_CODE = re.compile(r"\x1b\[([0-9;]*)m")


class Terminal:
    """A terminal for the length of a with block.

    `prefix` is put before each tmux command, and `runner`, which takes that command's words and
    returns its output, can run it somewhere else, such as in a guest.
    """

    def __init__(self, *command, size=(80, 24), env=None, cwd=None, prefix=(), runner=None):
        self._tmux = [*prefix, "tmux", "-u", "-f", "/dev/null", "-L", f"test-{uuid.uuid4().hex}"]
        self._runner = runner or self._run_here
        settings = [f"{name}={value}" for name, value in (env or {}).items()]
        program = shlex.join(["env", *settings, *map(str, command)])
        # The shell outlives the command, so that its status and its last words can be read.
        script = f"trap : INT QUIT; {program}; printf '\\n[exit status %d]\\n' $?; exec cat"
        self.tmux("set", "-g", "status", "off", ";", "set", "-s", "escape-time", "0", ";",
                  "set", "-g", "default-terminal", "tmux-256color", ";",
                  "new-session", "-d", "-x", size[0], "-y", size[1],
                  *(["-c", cwd] if cwd else []), "sh", "-c", script)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    @staticmethod
    def _run_here(words):
        result = subprocess.run(words, env=environment(), capture_output=True, check=False,
                                stdin=subprocess.DEVNULL, encoding="utf-8", errors="replace")
        assert result.returncode == 0, f"{shlex.join(words)}: {result.stderr}"
        return result.stdout

    def tmux(self, *words):
        return self._runner([str(word) for word in (*self._tmux, *words)])

    def close(self):
        """Hangs up on whatever still runs."""
        if self._tmux:
            self.tmux("kill-server")
        self._tmux = None

    def variable(self, name):
        """One of tmux's format variables, such as alternate_on."""
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def press(self, *keys):
        """Keys by tmux's names: "j", "Enter", "Escape", "Space", "Down", "NPage", "C-c"."""
        self.tmux("send-keys", "--", *(r"\;" if key == ";" else key for key in keys))

    def type(self, text):
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in text.encode()))

    def click(self, x, y, button=0):
        """Columns and rows count from 0. Buttons 64 and 65 are the wheel."""
        if self.variable("mouse_sgr_flag") == "1":
            press, release = (f"\x1b[<{button};{x + 1};{y + 1}{end}" for end in "Mm")
        else:
            press, release = (f"\x1b[M{b + 32:c}{x + 33:c}{y + 33:c}" for b in (button, 3))
        self.type(press if button >= 64 else press + release)

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def text(self, styled=False):
        return self.tmux("capture-pane", "-p", *(["-e", "-N"] if styled else []))

    def selected(self):
        """The longest run of reverse video below the tabs: the row or box under the cursor."""
        runs, reverse = [""], False
        for number, line in enumerate(self.text(styled=True).splitlines()):
            runs.append("")
            for index, part in enumerate(STYLE_CODE.split(line)):
                if index % 2:
                    for code in re.sub(r"[34]8;5;\d+", "38", part).split(";"):
                        reverse = code == "7" or (reverse and code not in ("", "0", "27"))
                elif reverse and number >= 2:
                    runs[-1] += part
                elif part:
                    runs.append("")
        return max(runs, key=len)

    def wait(self, condition, what, timeout=60):
        """Polls until condition(screen text) gives something true, and returns that."""
        deadline = time.monotonic() + timeout
        while not (result := condition(screen := self.text())):
            is_hopeless = EXIT_LINE.search(screen) or time.monotonic() > deadline
            assert not is_hopeless, f"waited in vain for {what}:\n{screen}"
            time.sleep(0.02)
        return result

    def wait_for(self, *texts, timeout=60):
        """Waits until the screen holds all the texts, and returns it."""
        return self.wait(lambda screen: all(text in screen for text in texts) and screen,
                         texts, timeout)

    def wait_for_match(self, pattern, timeout=60):
        return self.wait(re.compile(pattern, re.MULTILINE).search, pattern, timeout)

    def wait_until_gone(self, text, timeout=60):
        return self.wait(lambda screen: text not in screen and screen, f"no {text!r}", timeout)

    def wait_for_selected(self, text, timeout=60):
        return self.wait(lambda _: text in (row := self.selected()) and row,
                         f"the cursor on {text!r}", timeout)

    def select(self, text, key="Down", most=200):
        """Presses the key until the cursor's row holds the text, which must lie that way."""
        for _ in range(most):
            if text in (row := self.selected()):
                return row
            self.press(key)
            self.wait(lambda _, row=row: self.selected() != row, f"a row with {text!r}", 20)
        raise AssertionError(f"no row with {text!r}:\n{self.text()}")

    def wait_for_exit(self, status=0, timeout=60):
        """Requires the exit status, and returns the screen as the command left it."""
        found = self.wait(EXIT_LINE.search, "the command to exit", timeout)
        if int(found[1]) == SANITIZER_STATUS:
            raise AssertionError(self.tmux("capture-pane", "-p", "-J", "-S", "-"))
        assert int(found[1]) == status, found.string
        return found.string

    def quit(self):
        self.press("q")
        return self.wait_for_exit()


def tui_top(*args, **options):
    """The tui-top under test, in a Terminal. End with quit(), so that leaks are found."""
    return Terminal(TUI_TOP, *args, **options)


def rows_of(screen):
    """The lines under a table's headings, with single spaces and without the bars."""
    lines = screen.splitlines()
    start = next((i + 1 for i, line in enumerate(lines) if re.search(r"[ ↓*]Total ", line)), None)
    rows = [" ".join(re.sub("[▏▎▍▌▋▊▉█]", "", line).split()) for line in lines[start:-2]]
    return [row for row in rows if row] if start else []


def wait_for_rows(terminal, *rows):
    """The table begins with exactly these."""
    terminal.wait(lambda screen: rows_of(screen)[:len(rows)] == list(rows), rows)


def wait_for_only(terminal, *rows):
    terminal.wait(lambda screen: rows_of(screen) == list(rows), rows)
