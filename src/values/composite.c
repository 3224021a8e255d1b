/* Puts a value together from its inputs, and writes it out. */
#include "values/composite.h"

#include <endian.h>

#define UNAVAILABLE "<unavailable>"

struct assembly {
	const struct composite *composite;
	const struct cursor *inputs;
	uint8_t bytes[COMPOSITE_MAX_BYTES];
	bool is_known[COMPOSITE_MAX_BYTES];
};

static void shape_deinit(struct shape *shape)
{
	shape_drop_children(shape);
	value_meaning_deinit(&shape->meaning);
	free(shape->name);
}

void shape_drop_children(struct shape *shape)
{
	vector_for_each (child, &shape->children)
		shape_deinit(child);
	vector_deinit(&shape->children);
}

void composite_destroy(struct composite *composite)
{
	if (!composite)
		return;
	vector_for_each (input, &composite->inputs) {
		free(input->expression);
		free(input->type);
	}
	vector_for_each (portion, &composite->portions)
		free(portion->formula);
	vector_deinit(&composite->inputs);
	vector_deinit(&composite->portions);
	shape_deinit(&composite->shape);
	free(composite);
}

bool composite_computes_alike(const struct composite *a, const struct composite *b)
{
	if (a->portions.count != b->portions.count)
		return false;
	for (size_t i = 0; i < a->portions.count; i++) {
		const struct portion *left = &a->portions.items[i], *right = &b->portions.items[i];
		if (left->kind != right->kind || left->size != right->size ||
		    left->skipped != right->skipped ||
		    (left->formula && !formula_equal(left->formula, right->formula)))
			return false;
	}
	return true;
}

uint64_t recorded_number(struct cursor field)
{
	return field.left == 1	 ? cursor_u8(&field)
	       : field.left == 2 ? cursor_u16(&field)
				 : cursor_word(&field, (unsigned)field.left);
}

bool pointer_is_null_or_error(uint64_t pointer, uint64_t word_mask)
{
	enum { UNMAPPED_EDGE_BYTES = 4096 };
	pointer &= word_mask;
	return pointer < UNMAPPED_EDGE_BYTES || pointer > word_mask - UNMAPPED_EDGE_BYTES;
}

static bool compute(const struct assembly *assembly, const struct portion *portion, uint8_t *bytes)
{
	uint64_t numbers[COMPOSITE_MAX_INPUTS], result;
	for (size_t i = 0; i < assembly->composite->inputs.count; i++)
		numbers[i] = recorded_number(assembly->inputs[i]);
	if (!formula_evaluate(portion->formula, numbers, &result))
		return false;
	for (uint32_t i = 0; i < portion->size; i++) {
		uint64_t place =
			BYTE_ORDER == BIG_ENDIAN ? portion->size - 1 - i : portion->skipped + i;
		bytes[i] = (uint8_t)(result >> 8 * place);
	}
	return true;
}

static bool fill_portion(struct assembly *assembly, const struct portion *portion)
{
	uint8_t *bytes = assembly->bytes + portion->start;
	if (portion->kind == PORTION_COMPUTED)
		return compute(assembly, portion, bytes);
	struct cursor source = assembly->inputs[portion->input];
	if (portion->kind == PORTION_DISPLACED)
		cursor_bytes(&source, recorded_number(assembly->inputs[portion->input + 1]) -
					      portion->skipped);
	cursor_copy(&source, bytes, portion->size);
	return !source.failed;
}

static void assemble(struct assembly *assembly, const struct composite *composite,
		     const struct cursor *inputs)
{
	assembly->composite = composite;
	assembly->inputs = inputs;
	memset(assembly->is_known, false, composite->size);
	vector_for_each (portion, &composite->portions)
		if (fill_portion(assembly, portion))
			memset(assembly->is_known + portion->start, true, portion->size);
}

static bool is_known(const struct assembly *assembly, uint64_t bit_offset, uint64_t bit_size)
{
	uint64_t start = bit_offset / 8, end = (bit_offset + bit_size + 7) / 8;
	return end <= assembly->composite->size &&
	       !memchr(assembly->is_known + start, false, end - start);
}

static uint64_t read_bits(const struct assembly *assembly, const struct shape *shape,
			  uint64_t bit_offset)
{
	uint64_t bits = 0;
	for (uint32_t i = 0; i < shape->bit_size; i++) {
		uint64_t at = bit_offset + i;
		uint8_t byte = assembly->bytes[at / 8];
		if (BYTE_ORDER == BIG_ENDIAN)
			bits = bits << 1 | (byte >> (7 - at % 8) & 1);
		else
			bits |= (uint64_t)(byte >> at % 8 & 1) << i;
	}
	return value_widen(shape->format, shape->bit_size, bits);
}

bool composite_read_number(const struct composite *composite, const struct cursor *inputs,
			   uint64_t *bits)
{
	struct assembly assembly;
	const struct shape *shape = &composite->shape;
	assemble(&assembly, composite, inputs);
	if (!is_known(&assembly, shape->bit_offset, shape->bit_size))
		return false;
	*bits = read_bits(&assembly, shape, shape->bit_offset);
	return true;
}

/* Nothing says that a char * is a string, or that it could be read: so only text counts as one. */
static bool append_pointed_text(const struct assembly *assembly, const struct shape *shape,
				uint64_t pointer, const uint64_t *known_length, struct text *text)
{
	uint64_t word_mask =
		UINT64_MAX >> (64 - (known_length ? shape->children.items : shape)->bit_size);
	if (shape->text_input == COMPOSITE_NO_INPUT ||
	    pointer_is_null_or_error(pointer, word_mask) ||
	    (assembly->composite->in_kernel && pointer <= word_mask / 2))
		return false;
	struct cursor input = assembly->inputs[shape->text_input];
	const char *bytes = (const char *)input.next;
	size_t length = known_length ? MIN(*known_length, input.left) : strnlen(bytes, input.left);
	for (size_t i = 0; i < length; i++)
		if ((uint8_t)bytes[i] < ' ' && !(bytes[i] && strchr("\t\n\r", bytes[i])))
			return false;
	if (length)
		value_append_string(text, bytes, length,
				    known_length ? length < *known_length : length == input.left);
	return length > 0;
}

static void append_leaf(const struct assembly *assembly, const struct shape *shape,
			uint64_t bit_offset, const struct value_style *style, struct text *text)
{
	const uint8_t *bytes = assembly->bytes + bit_offset / 8;
	size_t size = shape->bit_size / 8;
	if (shape->kind == SHAPE_TEXT) {
		size_t length = strnlen((const char *)bytes, size);
		value_append_string(text, (const char *)bytes, length,
				    shape->is_cut && length == size);
	} else if (shape->kind == SHAPE_BYTES) {
		text_append(text, "0x");
		for (size_t i = 0; i < size; i++)
			text_printf(text, "%02x",
				    bytes[BYTE_ORDER == BIG_ENDIAN ? i : size - 1 - i]);
	} else {
		uint64_t bits = read_bits(assembly, shape, bit_offset);
		if (!append_pointed_text(assembly, shape, bits, NULL, text))
			value_append(text, shape->format, &shape->meaning, bits, style);
	}
}

static bool read_child(const struct assembly *assembly, const struct shape *child,
		       uint64_t bit_offset, uint64_t *bits)
{
	bit_offset += child->bit_offset;
	if (child->kind != SHAPE_NUMBER || !is_known(assembly, bit_offset, child->bit_size))
		return false;
	*bits = read_bits(assembly, child, bit_offset);
	return true;
}

static bool append_counted_text(const struct assembly *assembly, const struct shape *shape,
				uint64_t bit_offset, struct text *text)
{
	const struct shape *members = shape->children.items;
	uint64_t pointer, length;
	if (!read_child(assembly, &members[1], bit_offset, &length))
		return false;
	if (!length)
		value_append_string(text, "", 0, false);
	return !length || (read_child(assembly, &members[0], bit_offset, &pointer) &&
			   append_pointed_text(assembly, shape, pointer, &length, text));
}

/* NULL if the tag is not to be had, or is that of no variant. */
static const struct shape *find_variant(const struct assembly *assembly, const struct shape *shape,
					uint64_t bit_offset)
{
	const struct shape *tag = shape->children.items, *found = NULL;
	uint64_t bits = 0;
	if (tag->bit_size && !read_child(assembly, tag, bit_offset, &bits))
		return NULL;
	for (const struct shape *form = tag + 1; form < tag + shape->children.count; form++) {
		if (form->is_default_variant)
			found = form;
		else if (form->variant_tag == bits)
			return form;
	}
	return found;
}

static void append_shape(const struct assembly *assembly, const struct shape *shape,
			 uint64_t bit_offset, const struct value_style *style, struct text *text);

static void append_children(const struct assembly *assembly, const struct shape *shape,
			    uint64_t bit_offset, const struct value_style *style, struct text *text)
{
	bool is_array = shape->kind == SHAPE_ARRAY;
	size_t count = is_array ? shape->count : shape->children.count;
	text_append(text, shape->is_tuple ? "(" : "{");
	for (size_t i = 0; i < count; i++) {
		const struct shape *child = &shape->children.items[is_array ? 0 : i];
		text_append(text, i ? "," : "");
		if (child->name && !shape->is_tuple) {
			text_append(text, child->name);
			text_append(text, "=");
		}
		append_shape(assembly, child, bit_offset + (is_array ? i * shape->bit_size : 0),
			     style, text);
	}
	text_append(text, !shape->is_cut ? "" : count ? ",..." : "...");
	text_append(text, shape->is_tuple ? ")" : "}");
}

static void append_shape(const struct assembly *assembly, const struct shape *shape,
			 uint64_t bit_offset, const struct value_style *style, struct text *text)
{
	bit_offset += shape->bit_offset;
	if (shape->kind == SHAPE_VARIANTS) {
		const struct shape *form = find_variant(assembly, shape, bit_offset);
		text_append(text, form ? form->name : UNAVAILABLE);
		if (form && (form->children.count || form->is_cut))
			append_shape(assembly, form, bit_offset, style, text);
	} else if (shape->kind == SHAPE_COUNTED_TEXT) {
		if (!append_counted_text(assembly, shape, bit_offset, text))
			append_children(assembly, shape, bit_offset, style, text);
	} else if (shape->kind == SHAPE_ARRAY || shape->kind == SHAPE_STRUCTURE) {
		append_children(assembly, shape, bit_offset, style, text);
	} else if (is_known(assembly, bit_offset, shape->bit_size)) {
		append_leaf(assembly, shape, bit_offset, style, text);
	} else {
		text_append(text, UNAVAILABLE);
	}
}

void composite_append(const struct composite *composite, const struct cursor *inputs,
		      const struct value_style *style, struct text *text)
{
	struct assembly assembly;
	assemble(&assembly, composite, inputs);
	append_shape(&assembly, &composite->shape, 0, style, text);
}
