/* What lines.c and lines_other.c share. */
#pragma once

int lines_other(int value);
void consume(long value);

static inline __attribute__((always_inline)) int lines_scale(int value)
{
	consume(value);
	return value * 7 + 1;
}
