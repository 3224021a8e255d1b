/* Copies a record out of the bytes that it was decoded from. */
#include "records/record.h"

#include <string.h>

/* Lays out the parts of a record one after another. With no destination it only measures. */
struct packer {
	uint8_t *destination;
	size_t bytes;
};

static const void *pack(struct packer *packer, const void *part, size_t size)
{
	size_t offset = packer->bytes;
	packer->bytes += roundup(size, sizeof(uint64_t));
	return packer->destination && size ? memcpy(packer->destination + offset, part, size)
					   : NULL;
}

static void pack_string(struct packer *packer, const char **string)
{
	*string = pack(packer, *string, strlen(*string) + 1);
}

static void pack_chain(struct packer *packer, struct address_chain *chain)
{
	chain->addresses = pack(packer, chain->addresses, chain->count * sizeof(uint64_t));
}

static void pack_parts(struct packer *packer, struct record *record)
{
	if (record->type == RECORD_SAMPLE || record->type == RECORD_DEFERRED_CHAIN) {
		struct sample *sample = &record->sample;
		pack_chain(packer, &sample->kernel_chain);
		pack_chain(packer, &sample->user_chain);
		sample->registers = pack(packer, sample->registers,
					 (size_t)__builtin_popcountll(sample->register_mask) *
						 sizeof(uint64_t));
		sample->raw = pack(packer, sample->raw, sample->raw_bytes);
		sample->stack = pack(packer, sample->stack, sample->stack_bytes);
	} else if (record->type == RECORD_MMAP) {
		pack_string(packer, &record->mmap.path);
	} else if (record->type == RECORD_COMM) {
		pack_string(packer, &record->comm.name);
	} else if (record->type == RECORD_KSYMBOL) {
		pack_string(packer, &record->ksymbol.name);
	} else if (record->type == RECORD_CGROUP) {
		pack_string(packer, &record->cgroup.path);
	}
}

size_t record_size(const struct record *record)
{
	struct packer packer = {NULL, roundup(sizeof(*record), sizeof(uint64_t))};
	struct record scratch = *record;
	pack_parts(&packer, &scratch);
	return packer.bytes;
}

void record_copy(struct record *copy, const struct record *record)
{
	struct packer packer = {(uint8_t *)copy, roundup(sizeof(*record), sizeof(uint64_t))};
	*copy = *record;
	pack_parts(&packer, copy);
}
