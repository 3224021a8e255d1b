/* Messages, errors and questions. */
#include "app/app_state.h"
#include "app/pages.h"
#include "base/memory.h"

void app_set_message(struct app *app, style look, const char *text)
{
	free(app->message);
	app->message = xstrdup_or_null(text);
	app->message_style = look;
	app->message_is_note = false;
	app->message_end_ns = 0;
}

void app_say(struct app *app, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	app_set_message(app, STYLE_PLAIN, text);
}

void app_show_error(struct app *app, struct error *err)
{
	if (err->remedy || text_width(err->message) + 2 > app->body.width)
		app_push_view(app, error_page_create(err));
	else
		app_set_message(app, STYLE_ERROR, err->message);
	error_destroy(err);
}

/* The dialog is over before the callback runs, so that it can ask the next question. */
static void dialog_finish(struct app *app, bool accepted)
{
	struct dialog dialog = app->dialog;
	app->dialog = (struct dialog){0};
	if (dialog.confirmed)
		dialog.confirmed(dialog.question.context, accepted);
	else
		dialog.question.answered(dialog.question.context,
					 accepted ? text_string(&dialog.prompt.text) : NULL);
	prompt_deinit(&dialog.prompt);
	free(dialog.label);
}

void dialog_cancel(struct app *app)
{
	while (app->dialog.label)
		dialog_finish(app, false);
}

void app_ask(struct app *app, const struct question *question)
{
	dialog_cancel(app);
	app->dialog = (struct dialog){.label = xstrdup(question->label), .question = *question};
	prompt_set(&app->dialog.prompt, question->initial ?: "");
}

void app_confirm(struct app *app, const char *question, void (*answered)(void *context, bool yes),
		 void *context)
{
	dialog_cancel(app);
	app->dialog = (struct dialog){
		.label = xstrdup(question), .confirmed = answered, .question.context = context};
}

/* Keys that mean nothing to a prompt still move through the rows that it filters. */
static void pass_on(struct app *app, uint32_t key)
{
	enum action action = action_for_key(key, 0);
	if (app->dialog.question.changed &&
	    (action == ACTION_UP || action == ACTION_DOWN || action == ACTION_PAGE_UP ||
	     action == ACTION_PAGE_DOWN))
		app_act(app, action);
}

void dialog_press(struct app *app, uint32_t key)
{
	struct dialog *dialog = &app->dialog;
	if (dialog->confirmed) {
		dialog_finish(app, key == 'y' || key == 'Y');
		return;
	}
	if (key == '\t' && dialog->question.switched) {
		free(dialog->label);
		dialog->label = xstrdup(dialog->question.switched(dialog->question.context));
		return;
	}
	enum prompt_event event = prompt_press(&dialog->prompt, key);
	if (event == PROMPT_ACCEPTED || event == PROMPT_CANCELLED)
		dialog_finish(app, event == PROMPT_ACCEPTED);
	else if (event == PROMPT_CHANGED && dialog->question.changed)
		dialog->question.changed(dialog->question.context,
					 text_string(&dialog->prompt.text));
	else if (event == PROMPT_IGNORED)
		pass_on(app, key);
}

void dialog_draw(const struct dialog *dialog, struct pen *pen)
{
	static const char choices[] = "[y/n] ";
	int room = pen_room(pen);
	int most = dialog->confirmed ? room - (int)sizeof(choices) - 1 : room * 2 / 3;
	pen_column(pen, MIN(text_width(dialog->label), most), ALIGN_LEFT, STYLE_ACCENT,
		   dialog->label);
	pen->x += !string_ends_with(dialog->label, " ");
	if (dialog->confirmed)
		pen_write(pen, STYLE_PLAIN, choices);
	prompt_draw(&dialog->prompt, pen);
}
