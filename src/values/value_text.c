/* Writes numbers and strings, and names the numbers that stand for something. */
#include "values/value_text.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>

enum { MAX_ERRNO = 4095, SHOWN_STRING_MAX_BYTES = 256 };

/* Those of the kernel's include/linux/errno.h, then other spellings. */
static const struct {
	int number;
	const char *name;
} more_errnos[] = {
	{512, "ERESTARTSYS"},
	{513, "ERESTARTNOINTR"},
	{514, "ERESTARTNOHAND"},
	{515, "ENOIOCTLCMD"},
	{516, "ERESTART_RESTARTBLOCK"},
	{517, "EPROBE_DEFER"},
	{518, "EOPENSTALE"},
	{519, "ENOPARAM"},
	{521, "EBADHANDLE"},
	{522, "ENOTSYNC"},
	{523, "EBADCOOKIE"},
	{524, "ENOTSUPP"},
	{525, "ETOOSMALL"},
	{526, "ESERVERFAULT"},
	{527, "EBADTYPE"},
	{528, "EJUKEBOX"},
	{529, "EIOCBQUEUED"},
	{530, "ERECALLCONFLICT"},
	{531, "ENOGRACE"},
	{EWOULDBLOCK, "EWOULDBLOCK"},
	{ENOTSUP, "ENOTSUP"},
	{EDEADLOCK, "EDEADLOCK"},
};

const char *errno_name(int number)
{
	const char *name = number > 0 ? strerrorname_np(number) : NULL;
	for (size_t i = 0; !name && i < ARRAY_COUNT(more_errnos); i++)
		if (more_errnos[i].number == number)
			name = more_errnos[i].name;
	return name;
}

int errno_by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(more_errnos); i++)
		if (string_equal(more_errnos[i].name, name))
			return more_errnos[i].number;
	for (int number = 1; number <= MAX_ERRNO; number++)
		if (string_equal(strerrorname_np(number), name))
			return number;
	return 0;
}

void value_meaning_deinit(struct value_meaning *meaning)
{
	vector_for_each (enumerator, &meaning->enumerators)
		free(enumerator->name);
	vector_deinit(&meaning->enumerators);
}

bool value_meaning_find(const struct value_meaning *meaning, const char *name, uint64_t *bits)
{
	vector_for_each (enumerator, &meaning->enumerators) {
		if (string_equal(enumerator->name, name)) {
			*bits = enumerator->bits;
			return true;
		}
	}
	return false;
}

/* The bits of the double that is written with the same digits as this float. */
static uint64_t widen_float(uint32_t bits)
{
	float narrow;
	memcpy(&narrow, &bits, sizeof(narrow));
	char digits[32];
	for (int precision = 6; precision <= 9; precision++) {
		snprintf(digits, sizeof(digits), "%.*g", precision, narrow);
		if (strtof(digits, NULL) == narrow)
			break;
	}
	double wide = strtod(digits, NULL);
	uint64_t wide_bits;
	memcpy(&wide_bits, &wide, sizeof(wide));
	return wide_bits;
}

uint64_t value_widen(enum value_format format, unsigned count, uint64_t bits)
{
	unsigned unused = (64 - count) % 64;
	if (format == VALUE_SIGNED)
		return (uint64_t)((int64_t)(bits << unused) >> unused);
	if (format == VALUE_FLOAT && count == 32)
		return widen_float((uint32_t)bits);
	return bits << unused >> unused;
}

/* The fewest digits that read back as the same number, with a point in every locale. */
static void append_double(struct text *text, uint64_t bits)
{
	double value;
	memcpy(&value, &bits, sizeof(value));
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), earlier = uselocale(plain);
	char digits[40];
	for (int precision = 15; precision <= 17; precision++) {
		snprintf(digits, sizeof(digits), "%.*g", precision, value);
		if (strtod(digits, NULL) == value)
			break;
	}
	uselocale(earlier);
	freelocale(plain);
	text_append(text, digits);
}

void value_append_number(struct text *text, enum value_format format, uint64_t bits)
{
	if (format == VALUE_SIGNED)
		text_printf(text, "%" PRId64, (int64_t)bits);
	else if (format == VALUE_UNSIGNED)
		text_printf(text, "%" PRIu64, bits);
	else if (format == VALUE_FLOAT)
		append_double(text, bits);
	else
		text_printf(text, "0x%" PRIx64, bits);
}

void value_append_string(struct text *text, const char *bytes, size_t length, bool is_cut)
{
	AUTO_TEXT struct text escaped = {0};
	for (size_t i = 0; i < MIN(length, SHOWN_STRING_MAX_BYTES); i++) {
		if (bytes[i] == '"' || bytes[i] == '\\' || !bytes[i])
			text_append(&escaped, "\\");
		if (bytes[i])
			text_append_bytes(&escaped, &bytes[i], 1);
		else
			text_append(&escaped, "x00");
	}
	text_append(text, "\"");
	text_append_printable(text, text_string(&escaped));
	text_append(text, is_cut || length > SHOWN_STRING_MAX_BYTES ? "\"..." : "\"");
}

static bool append_enumerator(struct text *text, const struct value_meaning *meaning, uint64_t bits)
{
	vector_for_each (enumerator, &meaning->enumerators) {
		if (enumerator->bits == bits) {
			text_append_printable(text, enumerator->name);
			return true;
		}
	}
	return false;
}

static bool append_flags(struct text *text, const struct value_meaning *meaning, uint64_t bits)
{
	uint64_t left = bits;
	vector_for_each (flag, &meaning->enumerators) {
		if (__builtin_popcountll(flag->bits) != 1 || !(left & flag->bits))
			continue;
		text_append(text, left == bits ? "" : "|");
		text_append_printable(text, flag->name);
		left &= ~flag->bits;
	}
	if (left && left != bits)
		text_printf(text, "|0x%" PRIx64, left);
	return left != bits;
}

static bool append_errno(struct text *text, uint64_t bits)
{
	const char *name = -bits <= MAX_ERRNO ? errno_name((int)-bits) : NULL;
	if (name)
		text_printf(text, "-%s", name);
	return name != NULL;
}

static bool append_name(struct text *text, const struct value_meaning *meaning, uint64_t bits,
			const struct value_style *style)
{
	switch (meaning->sense) {
	case SENSE_ENUM:
		return append_enumerator(text, meaning, bits);
	case SENSE_FLAGS:
		return append_enumerator(text, meaning, bits) || append_flags(text, meaning, bits);
	case SENSE_PROGRAM_ERRNO:
		return bits != UINT64_MAX && append_errno(text, bits);
	case SENSE_KERNEL_ERRNO:
		return append_errno(text, bits);
	case SENSE_KERNEL_POINTER:
		/* A 32-bit kernel's pointers come zero-extended. */
		return append_errno(text, (uint64_t)(intptr_t)bits);
	case SENSE_CODE_POINTER:
	case SENSE_SYMBOL:
		return bits && style->name_address &&
		       style->name_address(style->context, bits, text);
	default:
		return false;
	}
}

bool value_append(struct text *text, enum value_format format, const struct value_meaning *meaning,
		  uint64_t bits, const struct value_style *style)
{
	bool is_named = (style->decodes || meaning->sense == SENSE_SYMBOL) &&
			append_name(text, meaning, bits, style);
	if (!is_named)
		value_append_number(text, format, bits);
	return is_named;
}
