/* Formats each hit at once, and holds it back only for its stack. */
#include "trace_text/hit_printer.h"

#include "trace_text/hit_text.h"

void hit_printer_add(struct hit_printer *printer, const struct probe_plan *plan,
		     const struct traced_hit *hit)
{
	struct text *lines = &printer->lines;
	text_clear(lines);
	append_hit_heading(lines, MAX(hit->time_ns, printer->start_ns) - printer->start_ns,
			   hit->thread_name, hit->tid, plan->event);
	probe_hit_append_values(&hit->hit, plan, lines);
	text_append(lines, "\n");
	if (hit->path)
		append_path(lines, hit->path);
	if (!printer->with_stacks) {
		line_writer_add(printer->writer, lines, 1);
		return;
	}
	vector_push(&printer->waiting, {*lines, traced_hit_keep_stack(hit)});
	*lines = (struct text){0};
}

static void waiting_hit_deinit(struct waiting_hit *hit)
{
	text_deinit(&hit->lines);
	hit_stack_release(hit->stack);
}

void hit_printer_flush(struct hit_printer *printer)
{
	size_t done = 0;
	vector_for_each (hit, &printer->waiting) {
		if (hit->stack && !hit->stack->is_done)
			break;
		append_stack(&hit->lines, hit->stack ? &hit->stack->names : &(string_list){0});
		line_writer_add(printer->writer, &hit->lines, 1);
		waiting_hit_deinit(hit);
		done++;
	}
	printer->waiting.count -= done;
	if (done)
		memmove(printer->waiting.items, printer->waiting.items + done,
			printer->waiting.count * sizeof(*printer->waiting.items));
	line_writer_flush(printer->writer);
}

void hit_printer_deinit(struct hit_printer *printer)
{
	vector_for_each (hit, &printer->waiting)
		waiting_hit_deinit(hit);
	vector_deinit(&printer->waiting);
	text_deinit(&printer->lines);
}
