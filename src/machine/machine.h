/* Processes, threads and their mappings, as records change them. One thread calls everything. */
#pragma once

#include "objects/object_store.h"
#include "records/record.h"

struct process;

struct thread {
	pid_t pid, tid;
	const char *name; /* lives as long as the machine */
	struct process *process;
	bool is_kernel_thread;
};

struct code_location {
	struct object *object;
	uint64_t address; /* inside the object */
};

/* Executable memory of a process. */
struct mapping {
	uint64_t start, end;
	struct object *object;
	uint64_t bias; /* runtime address - address inside the object; unused for OBJECT_JIT */
};

struct machine;

/* A live machine reads /proc for a process that no record introduced; a recorded one never does. */
struct machine *machine_create(struct object_store *store, const struct arch *arch, bool live);
void machine_destroy(struct machine *machine);

/* Takes any record, in time order. Threads and mappings from earlier calls are then invalid. */
void machine_apply(struct machine *machine, const struct record *record);
/* The same for the passing of time alone, after which tasks that have exited are forgotten. */
void machine_advance(struct machine *machine, uint64_t time_ns);
/* The thread of a sample. Never NULL. */
const struct thread *machine_thread(struct machine *machine, const struct record *sample);
/* NULL if no record has told of it. */
struct process *machine_process(struct machine *machine, pid_t pid);
/* The sample's cgroup, or NULL if unknown. It lives as long as the machine. */
const char *machine_cgroup(struct machine *machine, const struct record *sample);
/* NULL if nothing executable is mapped there. The object is opened on first use. */
const struct mapping *machine_find_mapping(struct machine *machine, struct process *process,
					   uint64_t runtime_address);
/* Where the process has an address of the object, among the mappings that were found so far. */
bool machine_runtime_address(const struct process *process, const struct object *object,
			     uint64_t address, uint64_t *runtime_address);
/* The path and start of the process's nth executable region, or NULL past the last. */
const char *process_mapped_path(const struct process *process, size_t index, uint64_t *start);
/* Has it ever mapped code that is in no file? */
bool process_has_generated_code(const struct process *process);
