"""What the kernel_hash workload must look like in a profile."""

import re

# md4 is a module, with the same source, in every kernel that is tested. Its work is in md4_transform, but that
# is one basic block, so emulation gives most of it to the caller.
HASH_CHAIN = ("main", "hash_block", "do_syscall_64_[k]", "__sys_sendto_[k]", "hash_sendmsg_[k]", "md4_update_[k]")


def has_in_order(stack, *frames):
    rest = iter(stack)
    return all(frame in rest for frame in frames)


def require_hash_chain(stacks, chain=HASH_CHAIN):
    hot = stacks.through(chain[-1])
    assert hot.total() >= 20, stacks.show()
    assert hot.share(lambda stack: has_in_order(stack, *chain)) >= 0.95, hot.show()


def self_shares(table):
    """The Self column of --stdio, by (object, symbol), or by whatever else it is sorted by."""
    shares = {}
    for row in re.finditer(r"^ *(?:[\d.]+% +)?([\d.]+)% +(\S.*?) *$", table, re.MULTILINE):
        key = tuple(re.sub(r"^\[[k.]\] ", "", column) for column in re.split(r"  +", row[2]))
        shares[key] = shares.get(key, 0) + float(row[1])
    return shares
