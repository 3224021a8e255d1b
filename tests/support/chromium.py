"""Drives a headless Chromium through its debugging pipe, on local files."""

import base64
import fcntl
import json
import os
import subprocess

from support.product import wait_until
from support.workloads import need

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--window-size=1200,800"]
KEY_CODES = {"Enter": 13, "Escape": 27, "Tab": 9, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}


class Chromium:
    def __init__(self, folder):
        (its_input, ours_out), (ours_in, its_output) = os.pipe(), os.pipe()

        def connect():
            copies = [fcntl.fcntl(fd, fcntl.F_DUPFD, 5) for fd in (its_input, its_output)]
            for wanted, fd in enumerate(copies, 3):
                os.dup2(fd, wanted)

        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        self.process = subprocess.Popen([need("chromium"), *FLAGS, *sandbox, f"--user-data-dir={folder}"],
                                        preexec_fn=connect, close_fds=False, stdin=subprocess.DEVNULL,
                                        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(its_input)
        os.close(its_output)
        self.requests, self.replies = open(ours_out, "wb"), open(ours_in, "rb", buffering=0)
        self.unread, self.serial, self.session, self.events = b"", 0, {}, []
        page = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **page)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def close(self):
        self.session = {}
        self.send("Browser.close")
        self.process.wait(60)
        self.requests.close()
        self.replies.close()

    def send(self, method, **parameters):
        self.serial += 1
        request = {"id": self.serial, "method": method, "params": parameters} | self.session
        self.requests.write(json.dumps(request).encode() + b"\0")
        self.requests.flush()

    def call(self, method, **parameters):
        self.send(method, **parameters)
        while True:
            while b"\0" not in self.unread:
                more = self.replies.read(1 << 20)
                assert more, "Chromium ended"
                self.unread += more
            text, self.unread = self.unread.split(b"\0", 1)
            message = json.loads(text)
            if message.get("id") == self.serial:
                assert "error" not in message, message
                return message["result"]
            self.events.append(message)

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def open(self, path, ready="document.body?.classList.contains('ready')", scheme="light", scripts=True):
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.evaluate("window.isOld = true")
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        wait_until(lambda: self.evaluate(f"!window.isOld && document.readyState == 'complete' && {ready}")
                   or self.faults(), "the page")
        assert not self.faults()

    def faults(self):
        """Exceptions, dialogs, complaints, and requests for anything but the page itself."""
        bad = ("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening")
        requests = [event for event in self.events if event.get("method") == "Network.requestWillBeSent"]
        return [event for event in self.events if event.get("method") in bad] + requests[1:]

    def press(self, *keys):
        for key in keys:
            text = {"Enter": "\r"}.get(key, "" if key in KEY_CODES else key)
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))

    def texts(self, selector):
        """Of the matching elements that show."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".filter(e => e.checkVisibility()).map(e => e.innerText ?? e.textContent)")

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
