/* What a kernel function on a stack says about the sample. */
#pragma once

enum kernel_role {
	ROLE_IDLES = 1 << 0,
	ROLE_SERVES_INTERRUPTS = 1 << 1,
	/* The processor enters it: the next frame is where the code was stopped, not a call. */
	ROLE_ENTRY_STUB = 1 << 2,
};

/* A set of roles. Most functions have none. */
unsigned kernel_roles_of(const char *name);
