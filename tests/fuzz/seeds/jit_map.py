"""Lines in the forms that runtimes write."""


def seeds():
    return [b"7f0010 2a0 JS:*work a.js:1:2\n7f0100 40 Stub:x\n", b"0x00007f12 0x00000100 int A.b()\r\n"]
