/* Keeps the few names that are closest to a mistyped one. */
#include "sites/suggestions.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum {
	MAX_COMPARED_BYTES = 200,
	CASE_COST = 1, /* a letter in the wrong case */
	EDIT_COST = 4, /* a character added, dropped, changed, or swapped with the next */
	FAR = 1000,
};

static unsigned change_cost(char a, char b)
{
	if (a == b)
		return 0;
	bool is_letter = (a | 0x20) >= 'a' && (a | 0x20) <= 'z';
	return is_letter && (a ^ b) == 0x20 ? CASE_COST : EDIT_COST;
}

/* The cost of the cheapest edits from one to the other, or FAR if it is over the limit. */
static unsigned edit_distance(const char *a, const char *b, unsigned limit)
{
	size_t a_length = strlen(a), b_length = strlen(b);
	if (MAX(a_length, b_length) > MAX_COMPARED_BYTES ||
	    (MAX(a_length, b_length) - MIN(a_length, b_length)) * EDIT_COST > limit)
		return FAR;
	unsigned rows[3][MAX_COMPARED_BYTES + 1];
	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = (unsigned)j * EDIT_COST;
	for (size_t i = 1; i <= a_length; i++) {
		unsigned *row = rows[i % 3], *above = rows[(i + 2) % 3],
			 *earlier = rows[(i + 1) % 3];
		unsigned least = row[0] = (unsigned)i * EDIT_COST;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = MIN(MIN(row[j - 1], above[j]) + EDIT_COST,
				     above[j - 1] + change_cost(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], earlier[j - 2] + EDIT_COST);
			least = MIN(least, row[j]);
		}
		if (least > limit)
			return FAR;
	}
	return rows[a_length % 3][b_length] <= limit ? rows[a_length % 3][b_length] : FAR;
}

/* People leave out packages and namespaces, so each tail of the name is tried too. */
static unsigned distance_to(const char *typed, const char *name)
{
	unsigned edits = CLAMP((unsigned)strlen(typed) / 4, 1U, 3U);
	unsigned limit = edits * EDIT_COST + 2 * CASE_COST;
	unsigned distance = edit_distance(typed, name, limit);
	for (const char *at = strpbrk(name, ".:/"); at; at = strpbrk(at + 1, ".:/"))
		if (at[1] != ':' && at[1])
			distance = MIN(distance, edit_distance(typed, at + 1, limit) + 1);
	return distance;
}

/* So are template arguments. */
static unsigned distance_without_arguments(const char *typed, const char *name)
{
	char bare[MAX_COMPARED_BYTES + 1];
	size_t length = 0, depth = 0;
	for (; *name && length < MAX_COMPARED_BYTES; name++) {
		depth += *name == '<';
		if (!depth)
			bare[length++] = *name;
		depth -= depth && *name == '>';
	}
	bare[length] = '\0';
	return distance_to(typed, bare);
}

void suggestions_offer(struct suggestions *suggestions, const char *name, const char *place)
{
	unsigned distance = distance_to(suggestions->typed, name);
	if (distance >= FAR && strchr(name, '<'))
		distance = distance_without_arguments(suggestions->typed, name);
	if (distance >= FAR)
		return;
	AUTO_FREE char *text = place ? xasprintf("%s %s", name, place) : xstrdup(name);
	struct suggestion *best = suggestions->best;
	size_t rank = 0;
	for (; rank < suggestions->count && best[rank].distance <= distance; rank++)
		if (strcmp(best[rank].text, text) == 0)
			return;
	if (rank == MAX_SUGGESTIONS)
		return;
	if (suggestions->count == MAX_SUGGESTIONS)
		free(best[--suggestions->count].text);
	memmove(best + rank + 1, best + rank, (suggestions->count++ - rank) * sizeof(*best));
	best[rank] = (struct suggestion){TAKE(text), distance};
}

struct error *suggestions_advise(struct suggestions *suggestions, struct error *err)
{
	struct suggestion *best = suggestions->best;
	size_t shown = 0;
	while (shown < suggestions->count && best[shown].distance < best[0].distance + EDIT_COST)
		shown++;
	if (shown == 1)
		error_advise(err, _("Did you mean %s?"), best[0].text);
	else if (shown == 2)
		error_advise(err, _("Did you mean %s or %s?"), best[0].text, best[1].text);
	else if (shown == 3)
		error_advise(err, _("Did you mean %s, %s or %s?"), best[0].text, best[1].text,
			     best[2].text);
	while (suggestions->count)
		free(best[--suggestions->count].text);
	return err;
}
