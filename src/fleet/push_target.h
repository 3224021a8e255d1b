/* Where profiles are pushed, under what labels, and with whose credentials. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* The flags. */
struct push_options {
	const char *url;	      /* the server's base, or NULL for no pushing */
	string_list labels;	      /* each KEY=VALUE */
	const char *credentials_path; /* or NULL */
};

enum credential {
	CREDENTIAL_TOKEN,
	CREDENTIAL_USER,
	CREDENTIAL_PASSWORD,
	CREDENTIAL_TENANT,
	CREDENTIAL_COUNT
};

struct push_target {
	char *url;    /* with no slash at its end; it holds no secret, so messages may show it */
	char *series; /* APP{KEY=VALUE,...} */
	char *credentials[CREDENTIAL_COUNT]; /* each may be NULL; none may reach a message */
};

/*
 * Takes the credentials out of the environment, so that no launched command has them: call it
 * before there are threads. Call push_target_deinit even if it fails.
 */
MUST_USE struct error *push_target_init(struct push_target *target,
					const struct push_options *options);
void push_target_deinit(struct push_target *target);
