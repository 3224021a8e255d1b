/* Keeps the symbols by which a runtime describes itself. */
#include "runtime_base/runtime.h"

enum { MAX_EXPORTS = 8192 };

void runtime_exports_add(struct runtime_exports *exports, const char *name,
			 struct runtime_export symbol)
{
	if (exports->symbols.count < MAX_EXPORTS &&
	    string_pool_number(&exports->names, name, strlen(name)) == exports->symbols.count)
		vector_push(&exports->symbols, symbol);
}

void runtime_exports_deinit(struct runtime_exports *exports)
{
	string_pool_deinit(&exports->names);
	vector_deinit(&exports->symbols);
	*exports = (struct runtime_exports){0};
}

struct runtime_export runtime_find_symbol(const struct runtime *runtime, const char *name)
{
	uint32_t number;
	if (!string_pool_find(&runtime->exports->names, name, &number))
		return (struct runtime_export){0};
	struct runtime_export symbol = runtime->exports->symbols.items[number];
	symbol.address += runtime->bias;
	return symbol;
}
