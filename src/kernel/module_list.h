/* What /proc and /sys say about the running kernel and its loaded modules. Any thread may call. */
#pragma once

#include "base/vector.h"
#include "objects/object.h"

enum { MODULE_NAME_BYTES = 64 };

struct loaded_module {
	char name[MODULE_NAME_BYTES];
	uint64_t base;	 /* of its code; 0 if addresses are hidden */
	uint64_t size;	 /* of all its memory, which since Linux 6.4 is not in one piece */
	bool is_loading; /* its init function has not returned */
};

typedef VECTOR(struct loaded_module) loaded_module_list;

/* Appends what /proc/modules lists. False if the kernel has no modules. */
bool module_list_read(loaded_module_list *modules);
void module_list_parse(const char *text, loaded_module_list *modules);
bool module_list_find(const char *name, struct loaded_module *module);

/* The name in a path such as "crypto/crc32-pclmul.ko.xz" or "[md4]", with _ for each -. */
void module_name_of_path(const char *path, char name[MODULE_NAME_BYTES]);

/* A size of 0 if the kernel does not give one. */
struct build_id kernel_read_build_id(void);
struct build_id module_read_build_id(const char *name);
/* A number that differs for each load of a module; 0 if it is not in /sys. */
uint64_t module_read_serial(const char *name);

struct module_section {
	char *name;
	uint64_t runtime_start;
};

typedef VECTOR(struct module_section) module_section_list;

/* Sorted by address. Only root gets any. */
void module_read_sections(const char *name, module_section_list *sections);
void module_section_list_deinit(module_section_list *sections);
