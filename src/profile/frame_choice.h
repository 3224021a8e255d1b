/* Chooses among a runtime's frames: the program's functions, the machinery that runs them, or both.
 */
#pragma once

#include "profile/profile.h"

enum frame_choice { FRAMES_ALL, FRAMES_RUNTIME, FRAMES_NATIVE, FRAME_CHOICE_COUNT };

/* As --frames spells them. */
extern const char *const frame_choice_names[FRAME_CHOICE_COUNT];

#define GENERATED_NAME "[generated code]"

enum frame_fate {
	FRAME_KEPT,
	FRAME_LEFT_OUT,
	/* Only from a stack that has the program's functions: a compiler's thread keeps its own. */
	FRAME_LEFT_OUT_OF_PROGRAM,
	/* Its time is not its caller's, so each run of these becomes one GENERATED_NAME. */
	FRAME_MASKED,
};

enum frame_fate frame_choice_fate(enum frame_choice choice, const struct profile_object *object);

static inline bool frame_fate_keeps(enum frame_fate fate, bool stack_has_program)
{
	return fate == FRAME_KEPT || (fate == FRAME_LEFT_OUT_OF_PROGRAM && !stack_has_program);
}
