"""Probes in an aarch64 kernel whose debug package is not installed."""

from support import btf


def test_values_by_name_and_raw(guest):
    btf.check_values(guest, "x2")


def test_btf_agrees_with_dwarf(guest, tmp_path):
    vmlinux = guest.kernel.vmlinux()
    btf.check_agreement(vmlinux, btf.without_dwarf(vmlinux, tmp_path), ["tcp_*", "ip_*", "__udp*"], least=700)
