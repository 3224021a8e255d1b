"""Each operator and each kind of operand. The fuzzer takes names that start with s for strings."""


def seeds() -> list[bytes]:
    return [text.encode() for text in (
        "len > 4096 && !(flags & (1 | 0x80))", 's ~ "*.l[a-o]g" || s != "a\\"b"', "$retval == -EINVAL",
        "$duration >= 2.5ms", '$comm == "app" && $pid != $tid', "0 <= req->items[2].len || unread < 1e3")]
