/* The page that lists the keys, and searches them. */
#include "app/pages.h"
#include "app/search.h"

struct help {
	struct page page;
	unsigned key_groups;
	struct search search;
};

static bool key_matches(const struct search *search, enum action action)
{
	const struct action_info *info = action_info(action);
	/* One letter is in nearly every sentence, so it stands for its key. */
	if (search->text && !search->text[1])
		return action_for_key((uint8_t)search->text[0], 1U << info->group) == action;
	return search_matches(search, _(info->help)) || search_matches(search, _(info->label)) ||
	       search_matches(search, info->keys) ||
	       search_matches(search, key_group_title(info->group));
}

static void add_key_group(struct help *help, enum key_group group)
{
	struct document *document = &help->page.document;
	bool has_title = false;
	for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
		if (action_info(action)->group != group || !key_matches(&help->search, action))
			continue;
		if (!has_title) {
			document_add_gap(document);
			document_add(document, STYLE_HEADING, "%s", key_group_title(group));
		}
		has_title = true;
		document_add_field(document, action_info(action)->keys, STYLE_PLAIN,
				   _(action_info(action)->help));
	}
}

static void fill_help(struct view *view)
{
	struct help *help = (struct help *)view;
	struct document *document = &help->page.document;
	document_clear(document);
	document->top = 0;
	if (help->search.text)
		document_add(document, STYLE_ACCENT, "/%s", help->search.text);
	else
		document_add(
			document, STYLE_PLAIN, "%s",
			_("Self is the share of samples taken in a function itself, and Total adds all that it calls. k marks the kernel, i an inlined function, j a runtime's or JIT code."));
	for (int group = KEY_GROUP_COUNT; group-- > 0;)
		if (help->key_groups & 1U << group)
			add_key_group(help, group);
	for (int group = 0; group < KEY_GROUP_COUNT; group++)
		if (!(help->key_groups & 1U << group))
			add_key_group(help, group);
	if (help->search.text && document->paragraphs.count == 1)
		document_add(document, STYLE_PLAIN, "%s", _("No key matches."));
	if (help->search.text)
		return;
	document_add_gap(document);
	document_add(document, STYLE_HEADING, "%s", _("Mouse"));
	document_add(
		document, STYLE_PLAIN, "%s",
		_("Click a row to select it, and again to open it. Tabs, headings, the timeline and the keys in the footer take clicks too. To select text, hold Shift."));
}

static void deinit_help(struct page *page)
{
	search_deinit(&((struct help *)page)->search);
}

struct view *help_page_create(unsigned key_groups)
{
	struct help *help = page_create(sizeof(*help), _("Help"), ACTION_HELP);
	help->key_groups = key_groups | KEYS_EVERYWHERE;
	help->search = (struct search){.view = &help->page.view, .changed = fill_help};
	help->page.search = &help->search;
	help->page.deinit = deinit_help;
	fill_help(&help->page.view);
	return &help->page.view;
}
