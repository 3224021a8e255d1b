"""One of each form of the probe language."""


def seeds() -> list[bytes]:
    return [text.encode() for text in (
        "vfs_read@fs/read_write.c:3+4", "lines.c:10-20", "group:event=work+0x10 %ax:u8 $vars",
        'n="ns::Box<int>::operator="%return $retval->next[-2].bits:b3@4/8 "a.b" $params',
        "net/http.(*conn).serve:2 total=sum", "yaml%2ev2.f[go.shape.int].part.0",
        "(anonymous namespace)::Box<a->b>::operator()::(anonymous namespace)::operator<<")]
