"""C++ names with packs, references and lambdas, and Rust names of both schemes."""


def seeds():
    return [b"_ZN2ns3BoxIJiPcEE3runIJRiEEEvDpOT_.cold", b"_ZZ4mainENKUlT_E_clIiEEDaS_",
            b"_Z1fI1AIiES0_IS1_S1_EEDTcl1gspfp_EEv", b"_ZN3app9$LT$a$GT$17h0123456789abcdefE",
            b"_RINvNtCs1234_3app4work4stepFG_RL0_hEuDNtB2_5TraitEL_Kj1_EB4_"]
