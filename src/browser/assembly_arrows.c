/* Gives the jumps of an assembly lanes to be drawn in, the shortest nearest to the code. */
#include "base/memory.h"
#include "browser/assembly_parts.h"

static int compare_lengths(const void *left, const void *right)
{
	const struct jump_arrow *a = left, *b = right;
	return COMPARE(a->last - a->first, b->last - b->first) ?: COMPARE(a->target, b->target);
}

static void gather_arrows(struct assembly *assembly)
{
	CLEANUP(u64_map_deinit) struct u64_map by_target = {0};
	for (size_t i = 0; i < assembly->rows.count; i++) {
		size_t target = assembly->rows.items[i].target_row;
		if (target == HEAT_NO_BUCKET)
			continue;
		struct u64_map_entry *known = u64_map_insert(&by_target, target);
		if (!known->value) {
			vector_push(&assembly->arrows, {target, target, target, 0});
			known->value = assembly->arrows.count;
		}
		struct jump_arrow *arrow = &assembly->arrows.items[known->value - 1];
		arrow->first = MIN(arrow->first, i);
		arrow->last = MAX(arrow->last, i);
	}
}

void assembly_lay_out_arrows(struct assembly *assembly)
{
	const unsigned all_lanes = (1U << ARROW_LANES) - 1;
	gather_arrows(assembly);
	vector_sort(&assembly->arrows, compare_lengths);
	AUTO_FREE uint8_t *taken = xcalloc(assembly->rows.count + 1, sizeof(*taken));
	vector_for_each (arrow, &assembly->arrows) {
		unsigned lanes = 0;
		for (size_t row = arrow->first; row <= arrow->last && lanes != all_lanes; row++)
			lanes |= taken[row];
		arrow->lane = (unsigned)__builtin_ctz(~lanes);
		assembly->lane_count = MAX(assembly->lane_count, arrow->lane + 1);
		for (size_t row = arrow->first; row <= arrow->last && lanes != all_lanes; row++)
			taken[row] |= 1U << arrow->lane;
	}
}
