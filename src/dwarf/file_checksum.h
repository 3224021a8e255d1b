/* Reads the MD5 checksums of source files from a DWARF 5 line table, for which libdw has no call.
 */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

/* The checksum of `path`, spelled as libdw gives it, in the unit's line table. False if it has
 * none. */
bool line_table_md5(Dwarf_Die *unit, const char *path, uint8_t md5[16]);
