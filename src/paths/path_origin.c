/* Goes back along a call's steps to where its result came from. */
#include "paths/path_trail.h"

struct search {
	const struct trail_step *steps;
	const struct path_map *map;
	uint64_t result;
};

/* The steps of one function, with those of its callees among them. */
struct stretch {
	size_t start, end;
	uint32_t level;
	bool is_inlined; /* so nothing says that it returned the result */
};

/* An int, a long and an error pointer hold the same error in different upper halves. */
static bool is_result(const struct search *search, uint64_t bits)
{
	bool is_narrow = bits >> 32 == 0 || bits >> 32 == UINT32_MAX;
	bool is_result_narrow = search->result >> 32 == 0 || search->result >> 32 == UINT32_MAX;
	return bits == search->result ||
	       (is_narrow && is_result_narrow && (uint32_t)bits == (uint32_t)search->result);
}

static const struct mapped_line *line_of(const struct search *search, size_t step)
{
	return &search->map->lines.items[search->steps[step].index];
}

static bool is_own_line(const struct search *search, struct stretch stretch, size_t step)
{
	return search->steps[step].kind == PATH_LINE && search->steps[step].level == stretch.level;
}

/* A statement over several lines is named by the first. */
static size_t statement_start(const struct search *search, struct stretch stretch, size_t step)
{
	size_t start = step;
	for (size_t i = step; i-- > stretch.start;) {
		if (!is_own_line(search, stretch, i))
			continue;
		if (line_of(search, i)->meaning.first_line !=
		    line_of(search, step)->meaning.first_line)
			break;
		if (line_of(search, i)->number < line_of(search, start)->number)
			start = i;
	}
	return start;
}

/* Did nothing come after it but a jump, code that was merged, and clean-up below a label? */
static bool is_last_decision(const struct search *search, struct stretch stretch, size_t step)
{
	const struct line_meaning *own = &line_of(search, step)->meaning;
	for (size_t i = step + 1; i < stretch.end; i++) {
		if (!is_own_line(search, stretch, i))
			continue;
		const struct mapped_line *later = line_of(search, i);
		if (!later->after_line && !later->meaning.is_jump &&
		    later->meaning.first_line != own->first_line &&
		    later->meaning.labels_above <= own->labels_above)
			return false;
	}
	return true;
}

/* The last line from `start` on that branched while the result was open, or PATH_NO_ORIGIN. */
static size_t last_deciding_line(const struct search *search, struct stretch stretch, size_t start)
{
	for (size_t i = stretch.end; i-- > start;)
		if (is_own_line(search, stretch, i) && line_of(search, i)->meaning.decides)
			return i;
	return PATH_NO_ORIGIN;
}

/* Where all that is known is which way it went: the last test before the clean-up. */
static size_t last_decision(const struct search *search, struct stretch stretch)
{
	size_t last = PATH_NO_ORIGIN, test = last_deciding_line(search, stretch, stretch.start);
	if (test != PATH_NO_ORIGIN)
		return statement_start(search, stretch, test);
	for (size_t i = stretch.end; i-- > stretch.start;) {
		if (!is_own_line(search, stretch, i) || line_of(search, i)->after_line)
			continue;
		if (last == PATH_NO_ORIGIN)
			last = i;
		if (line_of(search, i)->meaning.is_test && is_last_decision(search, stretch, i) &&
		    (test == PATH_NO_ORIGIN || line_of(search, test)->meaning.labels_above))
			test = i;
	}
	size_t found = test != PATH_NO_ORIGIN ? test : last;
	return found == PATH_NO_ORIGIN ? found : statement_start(search, stretch, found);
}

/* Does a later test lead to the very result, in code that may have no line of its own? */
static bool is_overruled(const struct search *search, struct stretch stretch, size_t step)
{
	size_t test = last_deciding_line(search, stretch, step + 1);
	for (size_t i = 0; test != PATH_NO_ORIGIN && i < MAX_OUTCOMES; i++) {
		int64_t outcome = line_of(search, test)->meaning.outcomes[i];
		if (outcome && is_result(search, (uint64_t)outcome))
			return true;
	}
	return false;
}

enum verdict { VERDICT_GO_ON, VERDICT_ORIGIN, VERDICT_LOST };

/* `called_for_other`: a call that the line made returned something else. */
static enum verdict judge_line(const struct search *search, struct stretch stretch, size_t step,
			       bool called_for_other)
{
	const struct mapped_line *line = line_of(search, step);
	const struct line_meaning *meaning = &line->meaning;
	bool has_number = meaning->effect == EFFECT_CONSTANT && meaning->has_number;
	bool agrees = !has_number || is_result(search, (uint64_t)meaning->number);
	if (line->after_line || meaning->effect <= EFFECT_PASSES_ON)
		return VERDICT_GO_ON;
	if (stretch.is_inlined && !has_number)
		return VERDICT_GO_ON;
	/* A later test may have led to the same constant, in code that no line owns up to. */
	if (meaning->is_from_code && last_deciding_line(search, stretch, step) != PATH_NO_ORIGIN)
		return VERDICT_GO_ON;
	if (meaning->is_test)
		return agrees && is_last_decision(search, stretch, step) &&
				       meaning->effect != EFFECT_TAKES_CALL
			       ? VERDICT_ORIGIN
			       : VERDICT_GO_ON;
	if (!agrees || (meaning->effect == EFFECT_TAKES_CALL && called_for_other) ||
	    (!has_number && is_overruled(search, stretch, step)))
		return VERDICT_LOST;
	return VERDICT_ORIGIN;
}

/* The line that made a call may have put a constant of its own in the place of what it got. */
static bool passes_result_on(const struct search *search, struct stretch stretch, size_t call)
{
	const struct trail_step *step = &search->steps[call];
	if (!step->result.is_known || !is_result(search, step->result.bits))
		return false;
	for (size_t i = call; i-- > stretch.start;) {
		if (!is_own_line(search, stretch, i))
			continue;
		const struct line_meaning *meaning = &line_of(search, i)->meaning;
		if (meaning->effect == EFFECT_CONSTANT &&
		    judge_line(search, stretch, i, false) == VERDICT_ORIGIN)
			return false;
		/* So many calls return 0 that it takes more than equality. */
		return search->result || meaning->effect != EFFECT_NONE || call + 1 == stretch.end;
	}
	return search->result || call + 1 == stretch.end;
}

static size_t find_origin(const struct search *search, struct stretch stretch)
{
	bool called_for_other = false;
	for (size_t i = stretch.end; i-- > stretch.start;) {
		const struct trail_step *step = &search->steps[i];
		struct stretch inner = {i, i + 1, stretch.level + 1, true};
		if (step->level > stretch.level) {
			while (inner.start > stretch.start &&
			       search->steps[inner.start - 1].level > stretch.level)
				inner.start--;
			size_t found = search->result ? find_origin(search, inner) : PATH_NO_ORIGIN;
			if (found != PATH_NO_ORIGIN)
				return found;
			i = inner.start;
		} else if (step->kind == PATH_CALL) {
			inner = (struct stretch){i - MIN(step->inner_count, i - stretch.start), i,
						 stretch.level + 1, false};
			if (passes_result_on(search, stretch, i)) {
				size_t found = find_origin(search, inner);
				return found != PATH_NO_ORIGIN ? found : i;
			}
			called_for_other = step->result.is_known;
			i = inner.start;
		} else if (step->kind == PATH_LINE) {
			enum verdict verdict = judge_line(search, stretch, i, called_for_other);
			if (verdict == VERDICT_ORIGIN)
				return statement_start(search, stretch, i);
			if (verdict == VERDICT_LOST)
				break;
			called_for_other = false;
		}
	}
	return stretch.is_inlined ? PATH_NO_ORIGIN : last_decision(search, stretch);
}

size_t trail_find_origin(const trail *steps, const struct path_map *map, uint64_t result)
{
	return find_origin(&(struct search){steps->items, map, result},
			   (struct stretch){.end = steps->count});
}
