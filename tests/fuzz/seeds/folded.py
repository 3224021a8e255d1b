"""Folded stacks with every kind of frame and line."""

import gzip

TEXT = "\ufeff# note\r\na;[truncated];b;c_[i];b;c_[i];d_[k] 12\n\nä b;e_[j]\t2.5\nf 1\nbad".encode()


def seeds() -> list[bytes]:
    return [TEXT, gzip.compress(TEXT) * 2]
