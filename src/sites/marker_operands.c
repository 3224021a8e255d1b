/* Parses a marker's operands, which are in the syntax of each architecture's assembler. */
#include "base/memory.h"
#include "base/text.h"
#include "sites/markers.h"
#include "syntax/words.h"

static bool find_register(const struct arch *arch, const char *name, struct marker_operand *operand)
{
	for (uint8_t number = 0; number < arch->register_count; number++) {
		if (string_equal(arch->registers[number].probe_name, name)) {
			operand->register_number = number;
			return true;
		}
	}
	return false;
}

static bool read_signed(const char *text, int64_t *value)
{
	uint64_t size;
	if (!read_number(text + (*text == '-' || *text == '+'), &size))
		return false;
	*value = (int64_t)(*text == '-' ? -size : size);
	return true;
}

/* Cuts "BEFORE(INSIDE)" in two, and returns the inside; NULL if it has no such form. */
static char *cut_brackets(char *text, const char brackets[2])
{
	char *open = strchr(text, brackets[0]), *close = strchr(text, brackets[1]);
	if (!open || !close || close < open || close[1])
		return NULL;
	*open = *close = '\0';
	return open + 1;
}

/* A probe knows "%rax", "%eax" and "%al" as "ax", and "%r8d" as "r8". */
static bool read_x86_register(const struct arch *arch, const char *text,
			      struct marker_operand *operand)
{
	char name[8];
	size_t length = strlen(text);
	if (*text++ != '%' || length < 3 || length > 5)
		return false;
	if (text[0] == 'r' && strchr(DIGITS, text[1])) {
		snprintf(name, sizeof(name), "%.*s", 1 + (int)strspn(text + 1, DIGITS), text);
	} else if (length == 3 && strchr("abcd", text[0]) && strchr("lh", text[1])) {
		operand->is_second_byte = text[1] == 'h';
		snprintf(name, sizeof(name), "%cx", text[0]);
	} else {
		snprintf(name, sizeof(name), "%.2s", text + (length == 4 && strchr("re", text[0])));
	}
	return find_register(arch, name, operand);
}

/* "counter", "8+table" or "table+8". */
static enum marker_operand_kind read_global(char *text, struct marker_operand *operand)
{
	char *sign = *text ? strpbrk(text + 1, "+-") : NULL;
	const char *name = text;
	if (sign && read_signed(sign, &operand->offset)) {
		*sign = '\0';
	} else if (sign) {
		bool adds_symbol = *sign == '+';
		*sign = '\0';
		name = sign + 1;
		if (!adds_symbol || !read_signed(text, &operand->offset))
			return MARKER_UNREADABLE;
	}
	if (!*name || strchr(DIGITS, *name) || name[strspn(name, WORD_CHARACTERS ".")])
		return MARKER_UNREADABLE;
	operand->symbol = xstrdup(name);
	return MARKER_GLOBAL;
}

static enum marker_operand_kind read_x86(const struct arch *arch, char *text,
					 struct marker_operand *operand)
{
	if (*text == '$')
		return read_signed(text + 1, &operand->offset) ? MARKER_CONSTANT
							       : MARKER_UNREADABLE;
	if (*text == '%')
		return read_x86_register(arch, text, operand) ? MARKER_REGISTER : MARKER_UNREADABLE;
	const char *base = cut_brackets(text, "()");
	if (!base || string_equal(base, "%rip"))
		return read_global(text, operand);
	return read_x86_register(arch, base, operand) &&
			       (!*text || read_signed(text, &operand->offset))
		       ? MARKER_MEMORY
		       : MARKER_UNREADABLE;
}

static bool read_aarch64_register(const struct arch *arch, char *text,
				  struct marker_operand *operand)
{
	if (*text == 'w')
		*text = 'x';
	return find_register(arch, text, operand);
}

static enum marker_operand_kind read_aarch64(const struct arch *arch, char *text,
					     struct marker_operand *operand)
{
	if (read_signed(text + (*text == '#'), &operand->offset) || string_equal(text, "xzr") ||
	    string_equal(text, "wzr"))
		return MARKER_CONSTANT;
	char *base = *text == '[' ? cut_brackets(text, "[]") : NULL;
	if (!base)
		return read_aarch64_register(arch, text, operand) ? MARKER_REGISTER
								  : MARKER_UNREADABLE;
	char *comma = strchr(base, ',');
	if (comma)
		*comma++ = '\0';
	return read_aarch64_register(arch, base, operand) &&
			       (!comma ||
				read_signed(comma + strspn(comma, " #"), &operand->offset))
		       ? MARKER_MEMORY
		       : MARKER_UNREADABLE;
}

static bool read_ppc64_register(const struct arch *arch, const char *text,
				struct marker_operand *operand)
{
	AUTO_FREE char *name = xasprintf("gpr%s", text + strspn(text, "%r"));
	return find_register(arch, name, operand);
}

/* A bare number is a register there, and a constant has an i before it. */
static enum marker_operand_kind read_ppc64(const struct arch *arch, char *text,
					   struct marker_operand *operand)
{
	if (*text == 'i' && read_signed(text + 1, &operand->offset))
		return MARKER_CONSTANT;
	const char *base = cut_brackets(text, "()");
	if (!read_ppc64_register(arch, base ? base : text, operand))
		return MARKER_UNREADABLE;
	if (!base)
		return MARKER_REGISTER;
	return read_signed(text, &operand->offset) ? MARKER_MEMORY : MARKER_UNREADABLE;
}

/* Steps over "-4@" or "8f@". The oldest notes have none, and mean a word. */
static const char *read_size(const struct arch *arch, const char *text,
			     struct marker_operand *operand)
{
	const char *size = text + (*text == '-');
	const char *end = size + strspn(size, DIGITS);
	bool is_float = *end == 'f';
	operand->bytes = arch->word_bytes;
	if (end == size || end[is_float] != '@')
		return text;
	operand->is_signed = size > text;
	operand->is_float = is_float;
	operand->bytes = end == size + 1 && strchr("1248", *size) ? *size - '0' : 0;
	return end + is_float + 1;
}

static struct marker_operand parse_operand(const struct arch *arch, const char *text)
{
	struct marker_operand operand = {0};
	operand.text = xstrdup(read_size(arch, text, &operand));
	AUTO_FREE char *place = xstrdup(operand.text);
	if (!operand.bytes)
		return operand;
	operand.kind = arch == &arch_aarch64 ? read_aarch64(arch, place, &operand)
		       : arch == &arch_ppc64 ? read_ppc64(arch, place, &operand)
					     : read_x86(arch, place, &operand);
	/* A 32-bit program keeps the other half in a register that the note does not name. */
	if (operand.kind == MARKER_REGISTER && operand.bytes > arch->word_bytes)
		operand.kind = MARKER_UNREADABLE;
	return operand;
}

void marker_operands_parse(const struct arch *arch, const char *text, marker_operand_list *operands)
{
	while (*(text += strspn(text, " ")) && operands->count < MARKER_MAX_OPERANDS) {
		const char *end = text;
		for (int depth = 0; *end && (*end != ' ' || depth > 0); end++)
			depth += (*end == '[' || *end == '(') - (*end == ']' || *end == ')');
		AUTO_FREE char *word = xstrndup(text, (size_t)(end - text));
		vector_push(operands, parse_operand(arch, word));
		text = end;
	}
}

void marker_operand_list_deinit(marker_operand_list *operands)
{
	vector_for_each (operand, operands) {
		free(operand->text);
		free(operand->symbol);
	}
	vector_deinit(operands);
}
