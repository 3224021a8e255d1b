/* Writes a type as a C declaration without its identifier. */
#include "base/text.h"
#include "types/type_ops.h"

static void append_type(struct text *name, struct type type, int *steps_left);

static void append_parameters(struct text *declarator, struct type function, int *steps_left)
{
	AUTO_VECTOR type_member_list parameters = {0};
	type_parameters(function, &parameters);
	text_append(declarator, "(");
	for (size_t i = 0; i<parameters.count && * steps_left> 0; i++) {
		text_append(declarator, i ? ", " : "");
		if (parameters.items[i].type.ops)
			append_type(declarator, parameters.items[i].type, steps_left);
		else
			text_append(declarator, "...");
	}
	text_append(declarator, parameters.count ? ")" : "void)");
}

static void surround(struct text *text, const char *before, const char *after)
{
	AUTO_FREE char *inner = text_take(text);
	text_printf(text, "%s%s%s", before, inner, after);
}

/* Wraps the declarator in one derived type. `qualifiers` are those met since the last pointer. */
static void derive(struct type type, const struct type_facts *facts, struct text *declarator,
		   struct text *qualifiers, int *steps_left)
{
	if (facts->kind == TYPE_QUALIFIED) {
		if (facts->word && !strstr(text_string(qualifiers), facts->word))
			text_printf(qualifiers, "%s ", facts->word);
	} else if (facts->kind == TYPE_ARRAY || facts->kind == TYPE_FUNCTION) {
		if (declarator->count && declarator->items[0] != '[')
			surround(declarator, "(", ")");
		if (facts->kind == TYPE_FUNCTION)
			append_parameters(declarator, type, steps_left);
		else if (facts->has_length)
			text_printf(declarator, "[%ju]", (uintmax_t)facts->length);
		else
			text_append(declarator, "[]");
	} else {
		if (qualifiers->count && !declarator->count)
			qualifiers->items[--qualifiers->count] = '\0';
		surround(declarator, text_string(qualifiers), "");
		text_clear(qualifiers);
		surround(declarator, facts->word ?: "*", "");
	}
}

static bool ends_declarator(const struct type_facts *facts)
{
	return facts->name || facts->kind == TYPE_VOID || facts->kind == TYPE_STRUCTURE ||
	       facts->kind == TYPE_UNION || facts->kind == TYPE_ENUM;
}

static void append_type(struct text *name, struct type type, int *steps_left)
{
	AUTO_TEXT struct text declarator = {0};
	AUTO_TEXT struct text qualifiers = {0};
	struct type_facts facts = type_describe(type);
	while (--*steps_left > 0 && !ends_declarator(&facts)) {
		derive(type, &facts, &declarator, &qualifiers, steps_left);
		type = facts.target;
		facts = type_describe(type);
	}
	text_append(name, text_string(&qualifiers));
	if (facts.word)
		text_printf(name, "%s ", facts.word);
	text_append(name, facts.kind == TYPE_VOID ? "void" : facts.name ?: "{...}");
	if (declarator.count)
		text_printf(name, "%s%s", declarator.items[0] == '[' ? "" : " ", declarator.items);
}

char *type_name(struct type type)
{
	struct text name = {0};
	int steps_left = TYPE_MAX_STEPS;
	append_type(&name, type, &steps_left);
	return text_take(&name);
}
