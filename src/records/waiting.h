/* The words in which every floor speaks of time that threads spend off the CPU. */
#pragma once

#include <string.h>

#define OFF_CPU_EVENT_NAME "off-cpu"
#define WALL_EVENT_NAME "wall"

/* Which of its threads' time an event measures. Other events count samples. */
enum event_span { SPAN_NONE, SPAN_OFF_CPU, SPAN_WALL };

static inline enum event_span event_name_span(const char *name)
{
	if (strcmp(name, OFF_CPU_EVENT_NAME) == 0)
		return SPAN_OFF_CPU;
	return strcmp(name, WALL_EVENT_NAME) == 0 ? SPAN_WALL : SPAN_NONE;
}

enum thread_state {
	THREAD_UNKNOWN,
	THREAD_RUNNING,
	THREAD_SLEEPING,
	THREAD_UNINTERRUPTIBLE,
	THREAD_RUNNABLE, /* waiting for a CPU */
	THREAD_GONE,
	THREAD_STATE_COUNT,
};

/* What a sample is for. */
enum sample_role {
	SAMPLE_COUNTED,
	SAMPLE_LEAVING, /* the stack with which a thread is about to leave the CPU */
	SAMPLE_LOOKED,	/* what /proc showed of a thread; `raw` is its kernel stack, as text */
	SAMPLE_WAKING,	/* the stack of what wakes a thread */
	SAMPLE_WOKEN,	/* only that a thread is woken */
};

enum waking_context { WAKING_IN_THREAD, WAKING_IN_SOFTIRQ, WAKING_IN_HARDIRQ };

enum switch_kind {
	SWITCH_IN,
	SWITCH_OUT,
	SWITCH_PREEMPTED,
	SWITCH_MET,  /* live only: the thread's switches are reported from now on */
	SWITCH_LEFT, /* live only: they no longer are */
};
