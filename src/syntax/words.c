/* What the parsers of the probe language share: quotes, words and numbers. */
#include "syntax/words.h"

#include "base/memory.h"
#include "base/text.h"

void unquoted_deinit(struct unquoted *unquoted)
{
	free(unquoted->text);
	free(unquoted->bare);
}

struct error *unquote(const char *typed, struct unquoted *result)
{
	size_t size = strlen(typed) + 1, length = 0;
	result->text = xcalloc(size, 1);
	result->bare = xcalloc(size, 1);
	if (size > MAX_PROBE_BYTES)
		return error_usage(_("it is longer than %d bytes"), MAX_PROBE_BYTES);
	bool is_quoted = false;
	for (const char *at = typed; *at; at++) {
		if (*at == '"') {
			is_quoted = !is_quoted;
			continue;
		}
		result->text[length] = *at;
		result->bare[length++] = (char)(is_quoted ? PROTECTED : *at);
	}
	if (is_quoted)
		return error_usage(_("a double quote is not closed"));
	/* The two colons of a C++ or Rust path separate nothing. */
	for (char *at = result->bare; (at = strstr(at, "::"));)
		at[0] = at[1] = PROTECTED;
	return NULL;
}

const char *cut_at(struct unquoted *unquoted, char *place)
{
	char *in_text = unquoted->text + (place - unquoted->bare);
	*place = *in_text = '\0';
	return in_text + 1;
}

bool is_identifier(const char *text)
{
	return *text && !strchr(DIGITS, *text) && !text[strspn(text, WORD_CHARACTERS)];
}

bool read_number(const char *text, uint64_t *value)
{
	return string_to_u64(text, string_starts_with(text, "0x") ? 0 : 10, value);
}
