/* Frees a path's map. */
#include "probe/path_map.h"

void path_map_destroy(struct path_map *map)
{
	if (!map)
		return;
	vector_for_each (function, &map->functions)
		free(function->name);
	vector_deinit(&map->functions);
	vector_for_each (line, &map->lines)
		free(line->text);
	vector_deinit(&map->lines);
	vector_for_each (call, &map->calls)
		free(call->name);
	vector_deinit(&map->calls);
	vector_for_each (site, &map->sites)
		vector_deinit(&site->lines);
	vector_deinit(&map->sites);
	free(map);
}
