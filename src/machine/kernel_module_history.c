/* Keeps the lifetimes of modules. */
#include "machine/kernel_module_history.h"

static void life_deinit(struct module_life *life)
{
	free(life->recorded_path);
	vector_deinit(&life->ranges);
}

void module_history_deinit(struct module_history *history)
{
	vector_for_each (life, &history->lives)
		life_deinit(life);
	vector_deinit(&history->lives);
}

static struct module_life *find_loaded(const struct module_history *history, const char *name)
{
	vector_for_each (life, &history->lives)
		if (life->until_ns == STILL_LOADED && strcmp(life->listed.name, name) == 0)
			return life;
	return NULL;
}

static const struct loaded_module *find_listed(const loaded_module_list *listed, const char *name)
{
	vector_for_each (module, listed)
		if (strcmp(module->name, name) == 0)
			return module;
	return NULL;
}

/* Init memory that is found freed was the module's own at least until the next load. */
static uint64_t init_end(const struct module_life *life, const module_event_list *events,
			 uint64_t now_ns)
{
	vector_for_each (event, events)
		if (event->is_load && event->time_ns > life->from_ns &&
		    strcmp(event->name, life->listed.name) != 0)
			return event->time_ns;
	return now_ns;
}

static void end_lives(struct module_history *history, const loaded_module_list *listed,
		      const module_event_list *events, uint64_t now_ns)
{
	vector_for_each (event, events) {
		struct module_life *life = find_loaded(history, event->name);
		if (life && !event->is_load && event->time_ns >= life->from_ns)
			life->until_ns = event->time_ns;
	}
	vector_for_each (life, &history->lives) {
		const struct loaded_module *module =
			life->until_ns == STILL_LOADED ? find_listed(listed, life->listed.name)
						       : NULL;
		if (life->until_ns == STILL_LOADED &&
		    (!module || module->base != life->listed.base))
			life->until_ns = now_ns;
		if (life->init_until_ns == STILL_LOADED &&
		    (life->until_ns != STILL_LOADED || !module || !module->is_loading))
			life->init_until_ns = init_end(life, events, now_ns);
	}
}

static const struct module_event *last_event(const module_event_list *events, const char *name)
{
	for (size_t i = events->count; i-- > 0;)
		if (strcmp(events->items[i].name, name) == 0)
			return &events->items[i];
	return NULL;
}

size_t module_history_scan(struct module_history *history, const loaded_module_list *listed,
			   const module_event_list *events, uint64_t now_ns)
{
	end_lives(history, listed, events, now_ns);
	size_t old_count = history->lives.count;
	vector_for_each (module, listed) {
		const struct module_event *event = last_event(events, module->name);
		if (find_loaded(history, module->name) || (event && !event->is_load))
			continue;
		struct module_life life = {
			.listed = *module,
			.from_ns = event ? event->time_ns : history->scanned_ns,
			.from_is_exact = event != NULL,
			.until_ns = STILL_LOADED,
			.seen_ns = now_ns,
		};
		if (module->is_loading)
			life.init_until_ns = STILL_LOADED;
		else if (history->scanned_ns)
			life.init_until_ns = init_end(&life, events, now_ns);
		vector_push(&history->lives, life);
	}
	history->scanned_ns = now_ns;
	return history->lives.count - old_count;
}

void module_history_forget_before(struct module_history *history, uint64_t time_ns)
{
	size_t kept = 0;
	vector_for_each (life, &history->lives) {
		if (life->until_ns < time_ns)
			life_deinit(life);
		else
			history->lives.items[kept++] = *life;
	}
	history->lives.count = kept;
}

static bool was_loaded(const struct module_life *life, uint64_t time_ns)
{
	return life->from_ns <= time_ns && time_ns <= life->until_ns;
}

struct module_life *module_history_unplaced(const struct module_history *history,
					    uint64_t runtime_address, uint64_t time_ns)
{
	vector_for_each (life, &history->lives)
		if (!life->object && runtime_address - life->listed.base < life->listed.size &&
		    was_loaded(life, time_ns))
			return life;
	return NULL;
}

/* Of two that both seem to have held an address, is `life` known to be the one? */
static bool displaces(const struct module_life *life, const struct code_range *range,
		      const struct module_life *other, const struct code_range *other_range)
{
	/* Where sizes are only limits, a range can run on into a neighbour that is loaded too. */
	bool were_listed_together =
		life->seen_ns < other->until_ns && other->seen_ns < life->until_ns;
	if (were_listed_together && !range->is_init && !other_range->is_init)
		return range->runtime_start > other_range->runtime_start;
	return life->from_is_exact && life->from_ns > other->from_ns;
}

const struct module_life *module_history_find(const struct module_history *history,
					      uint64_t runtime_address, uint64_t time_ns,
					      uint64_t *address)
{
	const struct module_life *best = NULL;
	const struct code_range *best_range = NULL;
	vector_for_each (life, &history->lives) {
		if (!life->object || !was_loaded(life, time_ns))
			continue;
		vector_for_each (range, &life->ranges) {
			uint64_t offset = runtime_address - range->runtime_start;
			if (offset >= range->size ||
			    (range->is_init && time_ns > life->init_until_ns))
				continue;
			if (!best || displaces(life, range, best, best_range)) {
				best = life;
				best_range = range;
				*address = range->address + offset;
			} else if (!displaces(best, best_range, life, range) &&
				   (best->object != life->object ||
				    *address != range->address + offset)) {
				return NULL;
			}
		}
	}
	return best;
}
