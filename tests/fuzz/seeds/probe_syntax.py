"""One of each form of the probe language."""


def seeds() -> list[bytes]:
    return [text.encode() for text in (
        "vfs_read@fs/read_write.c:3+4", "lines.c:10-20", "group:event=work+0x10 %ax:u8 $vars",
        'n="ns::Box<int>::operator="%return $retval->next[-2].bits:b3@4/8 "a.b" $params',
        "<a::B as c::D<E = u8>>::run%call x if x > 1", "F::operator unsigned long:2", "f+0x2b/0x40 [ext4]",
        "sched:sched_switch", "sdt_a:b__c $arg1", "[app+0x1000]%return", "memcpy@@GLIBC_2.14",
        "net/http.(*conn).serve:2 total=sum", "yaml%2ev2.f[go.shape.int].part.0",
        "(anonymous namespace)::Box<a->b>::operator()::(anonymous namespace)::operator<<")]
