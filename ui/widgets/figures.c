/* Formats counts, sizes, times and shares. */
#include "widgets/figures.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/i18n.h"

static PRINTF_LIKE(1) struct figure figure_printf(const char *format, ...)
{
	struct figure figure;
	va_list args;
	va_start(args, format);
	vsnprintf(figure.text, sizeof(figure.text), format, args);
	va_end(args);
	return figure;
}

struct figure figure_count(uint64_t count)
{
	if (count < 1000)
		return figure_printf("%" PRIu64, count);
	/*
	 * TRANSLATORS: Joins the thousands to the last three digits, as in 19,874. Fractions have
	 * a decimal point in every language, so use a space where a comma would read as decimal.
	 */
	return figure_printf(_("%s,%03u"), figure_count(count / 1000).text,
			     (unsigned)(count % 1000));
}

struct figure figure_bytes(uint64_t bytes)
{
	static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
	if (bytes < 1024)
		return figure_printf("%" PRIu64 " B", bytes);
	double value = (double)bytes / 1024;
	size_t unit = 0;
	for (; value >= 1024 && unit + 1 < ARRAY_COUNT(units); unit++)
		value /= 1024;
	return figure_printf("%.1f %s", value, units[unit]);
}

struct figure figure_duration(uint64_t ns)
{
	double seconds = (double)ns / NS_PER_SECOND;
	if (ns > 0 && seconds < 0.9995)
		return figure_printf(_("%.0f ms"), seconds * 1000);
	if (seconds < 10)
		return figure_printf(_("%.2g s"), seconds);
	if (seconds < 120)
		return figure_printf(_("%.0f s"), seconds);
	if (seconds < 7200)
		return figure_printf(_("%.0f min"), seconds / 60);
	return figure_printf(_("%.1f h"), seconds / 3600);
}

struct figure figure_time(uint64_t ns)
{
	const struct {
		const char *name;
		double ns, most;
	} units[] = {{theme_is_unicode() ? "µs" : "us", 1e3, 999.5},
		     {"ms", 1e6, 999.5},
		     {"s", 1e9, 999.5},
		     {"min", 60e9, 999.5},
		     {"h", 3600e9, 0}};
	size_t unit = 0;
	while (unit + 1 < ARRAY_COUNT(units) && (double)ns / units[unit].ns >= units[unit].most)
		unit++;
	double value = (double)ns / units[unit].ns;
	int decimals = (value < 99.95) + (value < 9.995);
	return figure_printf("%.*f %s", unit == 0 || unit >= 3 ? 0 : decimals, value,
			     units[unit].name);
}

struct figure figure_percent(double percent)
{
	if (percent > 0 && percent < 0.05)
		return figure_printf("<%.1f%%", 0.1);
	return figure_printf("%.1f%%", percent < 100 ? MIN(percent, 99.9) : percent);
}

double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole * 100 : 0;
}

void pen_percent(struct pen *pen, double percent)
{
	pen_column(pen, PERCENT_WIDTH, ALIGN_RIGHT, theme_heat(percent),
		   figure_percent(percent).text);
}

void pen_change(struct pen *pen, double points)
{
	style look = points >= 1 ? STYLE_HOT : points <= -1 ? STYLE_KERNEL : STYLE_FAINT;
	struct figure figure = fabs(points) < 0.05 ? figure_printf("%.1f%%", 0.0)
						   : figure_printf("%+.1f%%", points);
	pen_column(pen, CHANGE_WIDTH, ALIGN_RIGHT, look, figure.text);
}

void pen_bar(struct pen *pen, int width, style look, double fraction)
{
	int eighths = (int)lround(CLAMP(fraction, 0.0, 1.0) * width * 8);
	for (int i = 0; i < width; i++, eighths -= 8)
		pen_write(pen, look, theme_bar_glyph((unsigned)CLAMP(eighths, 0, 8)));
}
