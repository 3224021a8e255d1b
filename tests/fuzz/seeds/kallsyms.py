"""Text in the forms of kallsyms and /proc/modules."""


def seeds() -> list[bytes]:
    return [
        b"0000000000000000 A fixed_percpu_data\n"
        b"ffffffff81000000 T _stext\nffffffff81000000 T startup_64\n"
        b"ffffffff81000070 t __pfx_verify\nffffffff81000080 W verify\nffffffff81000100 T _etext\n"
        b"ffffffffc0001000 t init_module\t[md4]\nffffffffc0001000 t md4_mod_init\t[md4]\n"
        b"ffffffffc0002000 d alg\t[md4]\nffffffffc0100000 t bpf_prog_00_spin\t[bpf]\n",
        b"fuse 176128 1 virtiofs, Live 0xffffffffc0435000\n"
        b"mine 16384 0 - Loading 0x0000000000000000 (OE+)\n",
    ]
