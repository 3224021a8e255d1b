/* Says what --frames does with each object's frames. */
#include "profile/frame_choice.h"

const char *const frame_choice_names[FRAME_CHOICE_COUNT] = {
	[FRAMES_ALL] = "all", [FRAMES_RUNTIME] = "runtime", [FRAMES_NATIVE] = "native"};

enum frame_fate frame_choice_fate(enum frame_choice choice, const struct profile_object *object)
{
	if (choice == FRAMES_RUNTIME && object->part == PART_MACHINERY)
		return FRAME_LEFT_OUT_OF_PROGRAM;
	if (choice == FRAMES_NATIVE && object->kind == CODE_JIT)
		return object->part == PART_INTERPRETED ? FRAME_LEFT_OUT : FRAME_MASKED;
	return FRAME_KEPT;
}
