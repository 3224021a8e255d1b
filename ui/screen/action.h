/* Actions, and the keys that ask for them. */
#pragma once

#include <stdint.h>

#include "screen/action_list.h"

#define KEY_GROUP_NUMBER(name, title) KEY_GROUP_##name,
enum key_group { KEY_GROUP_LIST(KEY_GROUP_NUMBER) KEY_GROUP_COUNT };

/* Sets of groups are made of these. */
#define KEY_GROUP_BIT(name, title) KEYS_##name = 1 << KEY_GROUP_##name,
enum { KEY_GROUP_LIST(KEY_GROUP_BIT) };

#define ACTION_NUMBER(name, group, keys, label, help) ACTION_##name,
enum action { ACTION_NONE, ACTION_LIST(ACTION_NUMBER) ACTION_COUNT };

/* The label and the help are not yet translated. */
struct action_info {
	enum key_group group;
	const char *keys, *label, *help;
};

struct key_name {
	char text[12];
};

const struct action_info *action_info(enum action action);
/* The key that the footer and messages name. */
struct key_name action_key_name(enum action action);
/* ACTION_NONE if the key means nothing in these groups. KEYS_EVERYWHERE is implied. */
enum action action_for_key(uint32_t key, unsigned groups);
/* Translated. */
const char *key_group_title(enum key_group group);
