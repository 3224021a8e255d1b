/* Symbol tables, stubs, the guarded open, and objects whose files change. */
#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>

#include "base/memory.h"
#include "elf/symbol_table.h"
#include "files/descriptor_pool.h"
#include "files/safe_open.h"
#include "objects/debug_file.h"
#include "objects/object_store.h"
#include "programs/programs.h"
#include "unit.h"

static const char *name_at(const struct symbol_table *table, uint64_t address)
{
	struct symbol symbol;
	return symbol_table_find(table, address, &symbol) ? symbol.name : "";
}

TEST(the_best_alias_and_the_innermost_function)
{
	static const struct symbol_entry entries[] = {
		{.name = "__GI___read", .start = 100, .size = 50},
		{.name = "__read", .start = 100, .size = 50, .binding = SYMBOL_GLOBAL},
		{.name = "read", .start = 100, .size = 50, .binding = SYMBOL_WEAK},
		{.name = "read", .start = 100, .size = 50, .binding = SYMBOL_WEAK},
		{.name = "inner", .start = 110, .size = 10},
		{.name = "label", .start = 130, .size = 1000, .size_is_limit = true},
		{.name = "sizeless", .start = 200, .size = 1000, .size_is_limit = true},
		{.name = "last", .start = 300, .size = 1},
	};
	CLEANUP(symbol_table_deinit) struct symbol_table table = {0};
	for (size_t i = ARRAY_COUNT(entries); i-- > 0;)
		symbol_table_add(&table, &entries[i]);
	symbol_table_finish(&table);

	static const struct {
		uint64_t address;
		const char *name;
	} cases[] = {{99, ""},	{100, "read"},	   {119, "inner"}, {120, "read"}, {149, "read"},
		     {150, ""}, {299, "sizeless"}, {300, "last"},  {301, ""}};
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
		assert_string_equal(name_at(&table, cases[i].address), cases[i].name);
	AUTO_FREE struct symbol *best = NULL, *all = NULL;
	assert_int_equal(symbol_table_list(&table, false, &best), 4);
	assert_int_equal(symbol_table_list(&table, true, &all), 6);
}

TEST(an_aarch64_stub)
{
	/* At 0x640: adrp x16, 0x20000; ldr x17, [x16, #8] */
	static const uint8_t code[] = {0x10, 0x01, 0x00, 0x90, 0x11, 0x06, 0x40, 0xf9};
	uint64_t slot;
	assert_int_equal(arch_aarch64.decode_plt_stub(code, sizeof(code), 0x640, 0, &slot), 8);
	assert_int_equal(slot, 0x20008);
	assert_int_equal(arch_aarch64.decode_plt_stub(code + 4, 4, 0x644, 0, &slot), 0);
}

TEST(only_regular_files_are_opened)
{
	assert_int_equal(mkfifo("fifo", 0600), 0);
	assert_int_equal(symlink("/proc/self/exe", "link"), 0);
	static const char *const refused[] = {"fifo", "/dev/zero", ".", "/proc/self/status"};
	int fd;
	for (unsigned flags = 0; flags <= SAFE_OPEN_NO_FINAL_SYMLINK;
	     flags += SAFE_OPEN_NO_FINAL_SYMLINK)
		for (size_t i = 0; i < ARRAY_COUNT(refused); i++)
			assert_error_says(safe_open(NULL, refused[i], flags, &fd, NULL),
					  "not a regular file");
	assert_error_says(safe_open(NULL, "link", SAFE_OPEN_NO_FINAL_SYMLINK, &fd, NULL),
			  "symbolic link");
	assert_no_error(safe_open(NULL, "link", 0, &fd, NULL));
	close(fd);
	unlink("fifo");
	unlink("link");
}

TEST(dot_dot_follows_the_links_before_it_and_stops_at_the_root)
{
	assert_int_equal(mkdir("a", 0700) | mkdir("a/b", 0700) | symlink("a/b", "short"), 0);
	close(creat("a/file", 0600));
	AUTO_FREE char *here = get_current_dir_name();
	AUTO_FREE char *path = xasprintf("/../..%s/short/../file", here);
	int fd;
	assert_no_error(safe_open(NULL, path, SAFE_OPEN_NO_FINAL_SYMLINK, &fd, NULL));
	close(fd);
	AUTO_ERROR struct error *err =
		safe_open(NULL, "short/file", SAFE_OPEN_NO_FINAL_SYMLINK, &fd, NULL);
	assert_int_equal(err->errnum, ENOENT);
	assert_int_equal(unlink("a/file") | unlink("short") | rmdir("a/b") | rmdir("a"), 0);
}

TEST(a_flood_of_files_spares_one_that_is_deleted)
{
	static struct held_file deleted, others[4 * POOL_MAX_DESCRIPTORS];
	struct descriptor_pool pool;
	descriptor_pool_init(&pool);
	descriptor_pool_hold(&pool, &deleted, creat("deleted", 0600));
	unlink("deleted");
	for (size_t i = 0; i < ARRAY_COUNT(others); i++)
		descriptor_pool_hold(&pool, &others[i], open("/", O_PATH));
	assert_int_equal(descriptor_pool_borrow(&pool, &others[0]), -1);
	AUTO_CLOSE int kept = descriptor_pool_borrow(&pool, &deleted);
	assert_true(kept >= 0);
	descriptor_pool_deinit(&pool);
}

static struct object *open_copy_of_this_program(struct object_store *store)
{
	AUTO_CLOSE int from = open("/proc/self/exe", O_RDONLY), to = creat("copy", 0600);
	while (sendfile(to, from, NULL, 1 << 30) > 0)
		;
	struct object *object;
	assert_no_error(object_store_open_path(store, "copy", &object));
	return object;
}

TEST(names_and_dwarf_outlast_a_file_that_is_cut_short)
{
	struct search_options options = {0};
	CLEANUP(object_store_destroy_at_exit)
	struct object_store *store = object_store_create(&options, NULL);
	struct object *object = open_copy_of_this_program(store);
	struct symbol symbol;
	assert_true(object_find_symbol(object, object_entry_point(object), &symbol));
	assert_non_null(object_cfi(object, CFI_EH_FRAME));
	CLEANUP(debug_file_close_at_exit) struct debug_file *file = NULL;
	assert_no_error(debug_file_open(object, &file));

	assert_int_equal(truncate("copy", 100), 0);
	assert_true(object_find_symbol(object, object_entry_point(object) + 1, &symbol));
	assert_string_equal(symbol.name, "_start");
	size_t units = 0;
	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(debug_file_dwarf(file), unit, &unit, NULL, NULL, NULL, NULL);)
		units++;
	assert_true(units > 10);
	uint8_t byte;
	assert_int_equal(object_read(object, symbol.start, &byte, 1), 0);
	unlink("copy");
}

TEST(a_file_that_is_cut_short_before_it_is_read_gives_a_reason)
{
	struct search_options options = {0};
	CLEANUP(object_store_destroy_at_exit)
	struct object_store *store = object_store_create(&options, NULL);
	struct object *object = open_copy_of_this_program(store);
	assert_int_equal(truncate("copy", 10), 0);
	struct symbol symbol;
	assert_false(object_find_symbol(object, object_entry_point(object), &symbol));
	CLEANUP(object_report_deinit) struct object_report report;
	object_report(object, &report);
	assert_non_null(strstr(report.problem, "not a valid ELF file"));
	unlink("copy");
}
