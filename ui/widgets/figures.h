/* Numbers as the screen shows them. */
#pragma once

#include "screen/grid.h"

enum { PERCENT_WIDTH = 6, CHANGE_WIDTH = 7 };

struct figure {
	char text[48];
};

/* "19,874", with the translation's separator. */
struct figure figure_count(uint64_t count);
/* "1.5 MiB" */
struct figure figure_bytes(uint64_t bytes);
/* "250 ms", "10 s", "5 min" */
struct figure figure_duration(uint64_t ns);
/* A measured time, to three digits: "88 µs", "412 ms", "23.9 s" */
struct figure figure_time(uint64_t ns);
/* "61.3%". Only nothing reads 0.0%, and only everything 100.0%. */
struct figure figure_percent(double percent);

/* 0 if the whole is. */
double percent_of(uint64_t part, uint64_t whole);

/* PERCENT_WIDTH columns, coloured by heat. */
void pen_percent(struct pen *pen, double percent);
/* CHANGE_WIDTH columns: a signed difference of two percentages. */
void pen_change(struct pen *pen, double points);
/* `width` columns, filled from the left by the fraction. */
void pen_bar(struct pen *pen, int width, style look, double fraction);
