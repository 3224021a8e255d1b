/* The layouts of CPython's versions. `./bootstrap matrix` runs each of them. */
#include "python/python.h"

enum { OLDEST_MINOR = 10, FIRST_DESCRIBED_MINOR = 13, NEWEST_MINOR = 14 };

/* `first_interpreter` is an offset in _PyRuntime here. */
static const struct python_layout layouts[FIRST_DESCRIBED_MINOR - OLDEST_MINOR] = {
	{
		.first_interpreter = 32,
		.interpreter_threads = 8,
		.thread_next = 8,
		.thread_pthread = 176,
		.thread_frame = 24,
		.thread_c_frame = 48,
		.c_frame_previous = 8,
		.frame_previous = 24,
		.frame_code = 32,
		.frame_globals = 48,
		.frame_instruction = 96,
		.code_name = 112,
		.code_file = 104,
		.code_lines = 120,
		.code_first_line = 40,
		.ascii_bytes = 48,
	},
	{
		.first_interpreter = 40,
		.interpreter_threads = 16,
		.thread_next = 8,
		.thread_pthread = 152,
		.thread_tid = 160,
		.thread_c_frame = 56,
		.c_frame_previous = 16,
		.c_frame_frame = 8,
		.frame_previous = 48,
		.frame_code = 32,
		.frame_instruction = 56,
		.code_name = 128,
		.code_file = 112,
		.code_lines = 136,
		.code_first_line = 72,
		.code_instructions = 184,
		.ascii_bytes = 48,
	},
	{
		.first_interpreter = 40,
		.interpreter_threads = 72,
		.thread_next = 8,
		.thread_pthread = 136,
		.thread_tid = 144,
		.thread_c_frame = 56,
		.frame_previous = 8,
		.frame_instruction = 56,
		.frame_owner = 70,
		.code_name = 128,
		.code_file = 112,
		.code_lines = 136,
		.code_first_line = 68,
		.code_instructions = 192,
		.ascii_bytes = 40,
	},
};

/* Where _Py_DebugOffsets, at the start of _PyRuntime, has its sections. */
static const struct described_sections {
	uint16_t thread, frame, code, string;
} sections[NEWEST_MINOR - FIRST_DESCRIBED_MINOR + 1] = {{152, 224, 272, 536}, {176, 248, 312, 616}};

static enum runtime_start read_described_layout(struct python *python, uint64_t runtime,
						uint32_t minor, struct text *version)
{
	uint64_t words[96];
	if (!process_read(&python->base.memory, runtime, words, sizeof(words)) ||
	    memcmp(words, "xdebugpy", sizeof(*words)) != 0)
		return RUNTIME_NOT_READY;
	if (words[2]) {
		text_append(version, "t");
		return RUNTIME_UNSUPPORTED;
	}
	const struct described_sections *at = &sections[minor - FIRST_DESCRIBED_MINOR];
	const uint64_t *thread = words + at->thread / 8, *frame = words + at->frame / 8,
		       *code = words + at->code / 8, *string = words + at->string / 8;
	python->layout = (struct python_layout){
		.first_interpreter = words[5],
		.interpreter_next = words[8],
		.interpreter_threads = words[9],
		.thread_next = thread[2],
		.thread_frame = thread[4],
		.thread_pthread = thread[5],
		.thread_tid = thread[6],
		.frame_previous = frame[1],
		.frame_code = frame[2],
		.frame_instruction = frame[3],
		.frame_owner = frame[5],
		.code_file = code[1],
		.code_name = code[3],
		.code_lines = code[4],
		.code_first_line = code[5],
		.code_instructions = code[9],
		.ascii_bytes = string[3],
	};
	return RUNTIME_STARTED;
}

static uint32_t pthread_tid_offset(const struct runtime *runtime)
{
	bool is_x86 = object_identity(runtime->host)->arch == &arch_x86_64;
	if (runtime->uses_musl)
		return is_x86 ? 48 : 32;
	return is_x86 ? 720 : 208;
}

enum runtime_start python_find_layout(struct python *python, struct text *version)
{
	enum { FINAL_RELEASE = 0xf };
	struct runtime *base = &python->base;
	uint64_t runtime = runtime_find_symbol(base, "_PyRuntime").address;
	uint64_t version_address = runtime_find_symbol(base, "Py_Version").address;
	/* Py_Version came with 3.11, and Py_IsNone with 3.10. */
	uint32_t hex = 3 << 24 | OLDEST_MINOR << 16 | FINAL_RELEASE << 4;
	if (version_address && !process_read(&base->memory, version_address, &hex, sizeof(hex)))
		return RUNTIME_NOT_READY;
	if (!runtime || (!version_address && !runtime_find_symbol(base, "Py_IsNone").address)) {
		text_append(version, "< 3.10");
		return RUNTIME_UNSUPPORTED;
	}
	/* 3.10 has had nothing read so far, and that may be forbidden. */
	uint8_t first;
	if (!process_read(&base->memory, runtime, &first, sizeof(first)))
		return RUNTIME_NOT_READY;
	uint32_t minor = hex >> 16 & 0xff, level = hex >> 4 & 0xf;
	text_printf(version, "%u.%u", hex >> 24, minor);
	if (level != FINAL_RELEASE)
		text_printf(version, "%x%u", level, hex & 0xf);
	/* Before 3.13 that build makes every object two words longer. */
	bool traces_references =
		minor < 13 && runtime_find_symbol(base, "_Py_ForgetReference").address;
	if (traces_references)
		text_append(version, " --with-trace-refs");
	if (hex >> 24 != 3 || minor < OLDEST_MINOR || minor > NEWEST_MINOR ||
	    level != FINAL_RELEASE || traces_references)
		return RUNTIME_UNSUPPORTED;

	struct python_layout *layout = &python->layout;
	if (minor < FIRST_DESCRIBED_MINOR) {
		*layout = layouts[minor - OLDEST_MINOR];
	} else {
		enum runtime_start result = read_described_layout(python, runtime, minor, version);
		if (result != RUNTIME_STARTED)
			return result;
	}
	layout->minor = minor;
	layout->first_interpreter += runtime;
	layout->code_type = runtime_find_symbol(base, "PyCode_Type").address;
	layout->pthread_tid = minor < 12 ? pthread_tid_offset(base) : 0;
	layout->frame_bytes = MAX(layout->frame_instruction + 8, layout->frame_owner + 1);
	layout->code_bytes = layout->code_lines + 8;
	/* 3.12 dropped the copy of a string in wchar_t. */
	layout->compact_bytes = layout->ascii_bytes + (minor < 12 ? 24 : 16);
	return RUNTIME_STARTED;
}
