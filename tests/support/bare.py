"""What the stacks of workloads/stacks/bare.c and workloads/stacks/roots.c must be, on any architecture."""

BARE_CHAINS = {
    "via_untyped": ("untyped",), "via_unsized": ("unsized",), "via_labelled": ("labelled",),
    "via_local": ("calls_local", "local"), "via_decoy": ("holds_decoy",), "via_jump": ("untyped",),
    "via_scratch": ("scratch_cfa", "keeps_rax"), "via_endless": ("endless",),
}


def require_bare_chains(stacks, least=30):
    for caller, chain in BARE_CHAINS.items():
        stacks.through(caller).require_chain("main", caller, *chain, least=least)
    # What lost its caller is in none of those.
    leaves = {chain[-1] for chain in BARE_CHAINS.values()}
    astray = stacks.where(lambda stack: leaves & set(stack) and not set(BARE_CHAINS) & set(stack))
    assert not astray, astray.show()


def require_roots(stacks, *roots, least=30):
    for root in roots:
        stacks.through(root).require_chain(root, "hot", least=least)
    stacks.require_chain("hot")
