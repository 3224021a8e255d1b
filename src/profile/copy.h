/* A profile as it is now, for another thread to read at leisure. */
#pragma once

#include "base/cleanup.h"
#include "profile/profile.h"

/*
 * Takes no longer than copying the memory. The copy can be queried, saved and merged into another,
 * on any one thread, but nothing may be added to it. It must go before its objects' store does.
 */
struct profile *profile_copy(const struct profile *profile);
/* Gives the copy the names that its frames have since got, unless those were renumbered. */
void profile_copy_rename(struct profile *copy, const struct profile *profile);
void profile_copy_destroy(struct profile *copy);
DEFINE_CLEANUP(struct profile, profile_copy_destroy)
