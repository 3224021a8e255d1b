"""Inlined frames come out whole, however the DWARF was made."""

import pytest

from support.product import record
from support.workloads import build


@pytest.mark.parametrize("command", [
    "gcc -gdwarf-4", "gcc -flto", "gcc -gsplit-dwarf", "gcc -m32", "clang", "clang -gdwarf-4"])
def test_the_chain_has_its_inlined_functions(command):
    compiler, *flags = command.split()
    stacks = record("-F", "2000", "--", build("inlined.c", *flags, compiler=compiler), "0.15")
    stacks.require_chain("main", "outer", "middle_[i]", "inner_[i]")
