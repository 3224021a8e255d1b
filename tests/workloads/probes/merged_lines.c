/*
 * Error paths that an optimizer merges, hoists and goes around. A line that ends in "ran N" runs
 * exactly N times.
 */
#include "../workload.h"

volatile int sink;

FRAME int fails_if(int value)
{
	sink = value;
	return value ? -5 : 0;
}

FRAME void note(int value)
{
	sink = value;
}

/* One constant serves three returns. */
FRAME int validates(int mode, long length)
{
	if (length <= 0)
		return -22; /* ran 4 */
	note(1);	    /* ran 12 */
	if (mode & 8)
		return -22; /* ran 6 */
	note(2);	    /* ran 6 */
	if (mode == 1)
		return -22; /* ran 1 */
	note(3);	    /* ran 5 */
	return 0;
}

/* A tail call takes the place of the last return. */
FRAME int leaves_by_label(int mode)
{
	int err;

	if (mode < 3) {
		err = -95;
		goto out;
	}
	err = fails_if(mode & 1); /* ran 13 */
out:
	return err; /* ran 16 */
}

/* The early returns join the last one. */
FRAME int joins_the_end(int mode)
{
	int err = fails_if(mode & 1);

	if (mode < 6)
		return -1; /* ran 6 */
	note(err);	   /* ran 10 */
	note(9);
	return err; /* ran 10 */
}

/* No branch is left. */
FRAME int selects(int mode, int limit)
{
	if (fails_if(mode & 3))
		limit = 3; /* ran 12 */
	note(limit);	   /* ran 16 */
	return limit;
}

/* The calls of two arms become one. */
FRAME int shares_a_call(int mode)
{
	if (mode == 2) {
		note(7);   /* ran 1 */
		return -1; /* ran 1 */
	}
	note(mode); /* ran 15 */
	if (mode > 12) {
		note(7);   /* ran 3 */
		return -1; /* ran 3 */
	}
	return sink; /* ran 12 */
}

/* Its own inner calls run between a test and the return that follows from it. */
FRAME int descends(int depth, int mode)
{
	if (!depth)
		return mode & 1;
	note(depth); /* ran 32 */
	if (descends(depth - 1, mode))
		return -7; /* ran 18 */
	note(4);	   /* ran 14 */
	if (mode == depth * 2 || mode == 6)
		return -7; /* ran 3 */
	note(5);	   /* ran 11 */
	return 0;
}

/* One case ends in the code of another. */
FRAME int switches(int mode)
{
	int err = 0;
	switch (mode & 7) {
	case 0:
		err = fails_if(mode);
		break;
	case 1:
		note(1); /* ran 2 */
		break;
	case 2:
	case 3:
		if (mode < 3)
			return -22;
		err = fails_if(mode); /* ran 3 */
		break;
	default:
		return -22;
	}
	if (err < 0)
		sink = err;
	return err;
}

/* A loop that is never entered knows how the test behind it ends. */
FRAME int scans(const volatile int *length)
{
	int found = 0;
	for (int i = 0; i < *length; i++) { /* ran 16 */
		if (fails_if(i < 2))
			continue;
		found++; /* ran 4 */
	}
	if (!found) /* with gcc, ran 16 */
		return -2;
	return found;
}

int main(void)
{
	for (int mode = 0; mode < 16; mode++) {
		validates(mode, mode % 4);
		leaves_by_label(mode);
		joins_the_end(mode);
		selects(mode, mode);
		shares_a_call(mode);
		descends(2, mode);
		switches(mode);
		scans(&(int){mode % 4});
	}
	return 0;
}
