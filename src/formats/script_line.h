/* Reads one line of what `perf script` prints, whichever fields were chosen. */
#pragma once

#include "formats/text_lines.h"

/* `ADDRESS [SYMBOL[+OFFSET]] [(OBJECT)]`. What is absent is empty. */
struct script_frame {
	uint64_t address;
	struct span symbol, object;
	bool is_inlined;
};

/* `[COMM] [PID[/TID]] [[CPU]] [MISC] [DATE TIME] [SECONDS:] [PERIOD] [EVENT:] [...] [FRAME]` */
struct script_head {
	struct span command, event;
	int32_t pid, tid, cpu; /* -1 if absent */
	uint64_t time_ns, period, lost;
	bool has_time, has_period, has_frame;
};

static inline struct script_head script_head_of_command(struct span command)
{
	return (struct script_head){.command = command,
				    .event = {command.end, command.end},
				    .pid = -1,
				    .tid = -1,
				    .cpu = -1};
}

enum script_line_kind {
	SCRIPT_BLANK,
	SCRIPT_IGNORED, /* a comment, registers, or what comes with pasting */
	SCRIPT_HEAD,
	SCRIPT_FRAME,
	SCRIPT_PLACE, /* the source line of the frame above */
	SCRIPT_UNKNOWN,
};

struct script_line {
	enum script_line_kind kind;
	bool is_telling; /* no other format has lines like it */
	struct script_head head;
	struct script_frame frame; /* also of a head; of a place, only is_inlined */
	struct span file;	   /* of a place; empty if perf did not know it */
	uint32_t line;
};

/* Without what a mail puts before a quoted line. */
struct span script_line_unquote(struct span text);
struct script_line script_line_parse(struct span text, bool follows_frame);
