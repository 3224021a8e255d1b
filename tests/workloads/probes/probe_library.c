/*
 * With -DLIBRARY, a library that exports a variable. Without, a program that sets it to 1, 2 and 3,
 * and so holds the copy that both use.
 */
#include "../workload.h"

extern int exported_level;
int read_level(void);

#ifdef LIBRARY
int exported_level = -1;

FRAME int read_level(void)
{
	return exported_level;
}
#else
int main(void)
{
	int sum = 0;
	for (exported_level = 1; exported_level <= 3; exported_level++)
		sum += read_level();
	return sum != 6;
}
#endif
