/* Runs arbitrary steps on the stack machine that computes values. */
#include "base/cursor.h"
#include "places/formula.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor bytes = cursor_over(data, size);
	uint8_t flags = cursor_u8(&bytes);
	uint64_t inputs[2], result;
	cursor_copy(&bytes, inputs, sizeof(inputs));
	struct formula formula = {.word_bytes = flags & 1 ? 4 : 8, .is_narrow = flags & 2};
	while (bytes.left && formula.count < FORMULA_MAX_STEPS) {
		struct formula_step *step = &formula.steps[formula.count++];
		step->operation = cursor_u8(&bytes);
		step->number = (uint64_t)(int8_t)cursor_u8(&bytes);
		step->input = step->is_signed = step->number & 1;
		step->bytes = (step->number >> 1) % 9;
	}
	formula_evaluate(&formula, inputs, &result);
	return 0;
}
