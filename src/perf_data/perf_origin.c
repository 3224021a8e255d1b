/* The vDSO is a part of the kernel, and perf from 6.17 on may record no build ID for it. */
#include "perf_data/perf_origin.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/text.h"
#include "kernel/module_list.h"

/* A pipe has no date, and mostly comes straight from perf. */
static bool may_be_of_this_boot(uint64_t modified_ns)
{
	struct timespec now, uptime;
	clock_gettime(CLOCK_REALTIME, &now);
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	return !modified_ns || modified_ns >= timespec_ns(now) - timespec_ns(uptime);
}

static bool is_of_running_kernel(const struct perf_header *header, uint64_t modified_ns)
{
	struct build_id running = kernel_read_build_id();
	if (header->kernel_id.size && running.size)
		return build_id_equal(&header->kernel_id, &running);
	/* A recording of user code alone does not mention the kernel's build. */
	struct utsname system;
	return uname(&system) == 0 && string_equal(header->release, system.release) &&
	       string_equal(header->host_name, system.nodename) && may_be_of_this_boot(modified_ns);
}

static int find_vdso_id(struct dl_phdr_info *object, UNUSED size_t size, void *id)
{
	uintptr_t image = getauxval(AT_SYSINFO_EHDR);
	if ((uintptr_t)object->dlpi_phdr - image >= (uintptr_t)getpagesize())
		return false;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		if (segment->p_type == PT_NOTE &&
		    build_id_from_notes((const void *)(image + segment->p_offset),
					segment->p_filesz, id))
			break;
	}
	return true;
}

struct build_id perf_origin_vdso_id(const struct perf_header *header, uint64_t modified_ns)
{
	struct build_id id = {0};
	if (is_of_running_kernel(header, modified_ns))
		dl_iterate_phdr(find_vdso_id, &id);
	return id;
}
