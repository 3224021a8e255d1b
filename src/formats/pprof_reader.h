/* What the parts of the pprof reader share. Errors give only the cause. */
#pragma once

#include "base/cursor.h"
#include "formats/foreign_code.h"
#include "formats/pprof.h"

/* The numbers of Profile's fields. */
enum pprof_field {
	FIELD_SAMPLE_TYPE = 1,
	FIELD_SAMPLE = 2,
	FIELD_MAPPING = 3,
	FIELD_LOCATION = 4,
	FIELD_FUNCTION = 5,
	FIELD_STRING = 6,
	FIELD_DATE = 9,
	FIELD_DURATION = 10,
	FIELD_PERIOD_TYPE = 11,
	FIELD_PERIOD = 12,
	FIELD_DEFAULT_SAMPLE_TYPE = 14,
	FIELD_RECORDING = 1000,
	FIELD_PROBE = 1100,
};

struct value_type {
	const char *name, *unit;
};

/* Where an event's amounts are among a sample's values. */
struct event_columns {
	size_t count, weight;
	uint64_t count_divisor; /* where there is no count but the weight and a period */
	uint64_t total_weight;
	uint64_t scale; /* from the weight's unit to nanoseconds or bytes */
};

struct file_location {
	frame_id frame; /* NO_INDEX for the mark of truncation */
	uint32_t line_count;
};

struct pprof_reader {
	struct profile *profile;
	struct input_stream *input;
	struct cursor file;
	struct text string_bytes;
	VECTOR(uint32_t) string_offsets;
	bool is_damaged; /* set by a reference to nothing; checked after each message */
	bool is_own;	 /* written by tui-top, in a version that this one knows */
	uint64_t date_ns, duration_ns, period, default_sample_type;
	struct value_type period_type;
	VECTOR(struct value_type) sample_types;
	VECTOR(struct event_columns) events;
	VECTOR(struct file_location) locations;
	/* Most tools number them from 1. Those from the first that is out of order are found by id.
	 */
	size_t locations_in_order;
	struct u64_map location_places;
	struct foreign_code code;
};

/* NULL if the file has none with that id. */
static inline const struct file_location *pprof_location(const struct pprof_reader *reader,
							 uint64_t id)
{
	if (id - 1 < reader->locations_in_order)
		return &reader->locations.items[id - 1];
	const struct u64_map_entry *place = u64_map_find(&reader->location_places, id);
	return place ? &reader->locations.items[place->value] : NULL;
}

/* A string of the file's table. */
NEVER_NULL const char *pprof_string(struct pprof_reader *reader, int64_t index);
struct error *pprof_damaged(void);

typedef struct error *pprof_visitor(struct pprof_reader *reader, const void *message,
				    void *context);
/* Unpacks each message of one field of the profile in turn; it is gone after the visit. */
MUST_USE struct error *pprof_for_each(struct pprof_reader *reader, enum pprof_field field,
				      pprof_visitor *visit, void *context);
/* Checks the outermost layer, and takes from it the strings and the plain numbers. */
MUST_USE struct error *pprof_scan(struct pprof_reader *reader);

/* In this order. */
MUST_USE struct error *pprof_read_events(struct pprof_reader *reader);
MUST_USE struct error *pprof_read_frames(struct pprof_reader *reader);
MUST_USE struct error *pprof_read_samples(struct pprof_reader *reader);
MUST_USE struct error *pprof_read_probes(struct pprof_reader *reader);
/* Makes a slice as the file has it, before anything is added at its start. */
MUST_USE struct error *pprof_open_slice(struct pprof_reader *reader, uint64_t start_ns,
					uint64_t length_ns);
