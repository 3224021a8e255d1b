/* The places where the kernel refuses a probe event, from the tables in vmlinux or a module. */
#pragma once

#include "objects/object.h"

struct kernel_rules;

/* Without the object's file there are no tables, and so no refusals. */
struct kernel_rules *kernel_rules_create(struct object *object);
void kernel_rules_destroy(struct kernel_rules *rules);
/* Translated; NULL if the tables have nothing against the address. */
const char *kernel_rules_refusal(struct kernel_rules *rules, uint64_t address);
