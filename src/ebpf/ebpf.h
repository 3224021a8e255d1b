/*
 * Loads the BPF programs that the build embeds. Each src/FOLDER/NAME.bpf.c becomes a list of bytes:
 *
 *	static const uint8_t image[] = {
 *	#include "FOLDER/NAME.bpf.inc"
 *	};
 *	TRY(ebpf_open("NAME", image, sizeof(image), &ebpf));
 *
 * In a build without libbpf or clang ebpf_open fails, so callers need no #ifdef. BPF is a helper
 * and never a requirement: every caller must work, and say what is missing, when it fails.
 * Names of programs and maps are those in the source; a wrong one is a bug, and aborts.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct ebpf;

/* Parses the image, which must outlive the result. The kernel is not involved yet. */
MUST_USE struct error *ebpf_open(const char *name, const uint8_t *image, size_t image_bytes,
				 struct ebpf **ebpf);
/* Detaches its programs. One that a perf event holds lives until that is closed. */
void ebpf_destroy(struct ebpf *ebpf);

/* Before loading. The source must have one `const volatile` variable, of this size. */
void ebpf_set_constants(struct ebpf *ebpf, const void *constants, size_t size);
void ebpf_set_map_entries(struct ebpf *ebpf, const char *map, uint32_t max_entries);
void ebpf_leave_out_program(struct ebpf *ebpf, const char *program);
/* Before loading: takes up the maps of a loaded object from the same image, for its other programs.
 */
MUST_USE struct error *ebpf_share_maps(struct ebpf *ebpf, const struct ebpf *loaded);

/* The error's errnum is EPERM without the privilege. TUI_TOP_BPF_LOG=1 shows the verifier's log. */
MUST_USE struct error *ebpf_load(struct ebpf *ebpf);

/* After loading. The descriptors stay the object's. */
int ebpf_program_fd(const struct ebpf *ebpf, const char *program);
int ebpf_map_fd(const struct ebpf *ebpf, const char *map);
/* Attaches a program to what its section names, such as raw_tp/task_newtask. */
MUST_USE struct error *ebpf_attach(struct ebpf *ebpf, const char *program);

/* Each returns 0 or an errno value. Any thread may call. */
int ebpf_map_update(int map_fd, const void *key, const void *value);
int ebpf_map_lookup(int map_fd, const void *key, void *value);
int ebpf_map_delete(int map_fd, const void *key);

DEFINE_CLEANUP(struct ebpf, ebpf_destroy)
