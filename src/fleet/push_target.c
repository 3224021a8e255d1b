/* Checks --push and --label, and reads credentials. No message here repeats what may be a secret.
 */
#include "fleet/push_target.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <sys/utsname.h>

#include "base/memory.h"
#include "files/file.h"
#include "formats/text_lines.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define DIGITS "0123456789"
enum { MAX_CREDENTIALS_BYTES = 64 << 10 };

static const char *const credential_names[CREDENTIAL_COUNT] = {
	[CREDENTIAL_TOKEN] = "TUI_TOP_PUSH_TOKEN",
	[CREDENTIAL_USER] = "TUI_TOP_PUSH_USER",
	[CREDENTIAL_PASSWORD] = "TUI_TOP_PUSH_PASSWORD",
	[CREDENTIAL_TENANT] = "TUI_TOP_PUSH_TENANT",
};

static struct error *advise_credentials(struct error *err)
{
	return error_advise(
		err,
		_("Set TUI_TOP_PUSH_TOKEN, or TUI_TOP_PUSH_USER and TUI_TOP_PUSH_PASSWORD, in the environment or as NAME=VALUE lines in the file of --push-credentials."));
}

static struct error *take_url(struct push_target *target, const char *url)
{
	if (strpbrk(url, "@?#"))
		return advise_credentials(error_usage(_(
			"the URL of --push must hold no user, password or query: every user of the box can read a command line")));
	bool is_http = strncasecmp(url, "http://", strlen("http://")) == 0 ||
		       strncasecmp(url, "https://", strlen("https://")) == 0;
	AUTO_FREE char *printable = string_printable(url);
	if (!is_http || strchr("/", strstr(url, "//")[2]) || strchr(url, ' ') ||
	    !string_equal(url, printable))
		return error_usage(
			_("--push needs the server's base URL, such as http://localhost:4040"));
	target->url = xstrdup(url);
	for (size_t length = strlen(url); url[length - 1] == '/';)
		target->url[--length] = '\0';
	if (string_ends_with(target->url, "/ingest"))
		*strrchr(target->url, '/') = '\0';
	return NULL;
}

/* The protocol has no way to quote. */
static struct error *check_label(const char *label)
{
	size_t key_length = strspn(label, LETTERS DIGITS ".");
	const char *value = label + key_length + 1;
	AUTO_FREE char *printable = string_printable(label);
	if (!strspn(label, LETTERS) || label[key_length] != '=' || !*value ||
	    strpbrk(value, "{},=") || !string_equal(label, printable))
		return error_advise(
			error_usage(_("cannot use \"%s\" for %s"), label, "--label"),
			_("Give KEY=VALUE. A key has letters, digits, _ and dots. A value has none of { } , ="));
	if (string_starts_with(label, "service_name=") &&
	    value[strspn(value, LETTERS DIGITS ".-/")])
		return error_advise(error_usage(_("cannot use \"%s\" for %s"), label, "--label"),
				    _("A service's name has letters, digits and _ . - /"));
	return NULL;
}

/* The last label of a key counts. */
static bool is_given_later(const string_list *labels, size_t first, const char *label)
{
	for (size_t i = first; i < labels->count; i++)
		if (strncmp(labels->items[i], label, strcspn(label, "=") + 1) == 0)
			return true;
	return false;
}

static struct error *take_labels(struct push_target *target, const string_list *labels)
{
	struct utsname box;
	uname(&box);
	for (char *bad; (bad = strpbrk(box.nodename, "{},="));)
		*bad = '_';
	AUTO_TEXT struct text pairs = {0};
	if (!is_given_later(labels, 0, "host="))
		text_printf(&pairs, "host=%s", box.nodename);
	const char *service = PACKAGE;
	for (size_t i = 0; i < labels->count; i++) {
		const char *label = labels->items[i];
		TRY(check_label(label));
		if (string_starts_with(label, "service_name="))
			service = strchr(label, '=') + 1;
		else if (!is_given_later(labels, i + 1, label))
			text_printf(&pairs, "%s%s", pairs.count ? "," : "", label);
	}
	target->series = xasprintf("%s{%s}", service, text_string(&pairs));
	return NULL;
}

/* As a shell or systemd would take it: `[export] NAME=VALUE`, with the value in quotes or not. */
static bool take_credential(struct push_target *target, struct span line)
{
	span_take(&line, "export ");
	for (enum credential which = 0; which < CREDENTIAL_COUNT; which++) {
		struct span value = line;
		if (!span_take(&value, credential_names[which]))
			continue;
		value = span_trim(value);
		if (!span_take(&value, "="))
			continue;
		value = span_trim(value);
		if (span_length(value) >= 2 && strchr("\"'", *value.start) &&
		    value.end[-1] == *value.start)
			value = (struct span){value.start + 1, value.end - 1};
		free(target->credentials[which]);
		target->credentials[which] = xstrndup(value.start, span_length(value));
		return true;
	}
	return false;
}

static struct error *read_credentials(struct push_target *target, const char *path)
{
	/* Its name is left out: someone may have given the secret itself. */
	const char *name = _("the file of --push-credentials");
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_from_errno(errno, _("cannot open %s"), name);
	AUTO_TEXT struct text contents = {0};
	TRY(fd_read_all(fd, name, MAX_CREDENTIALS_BYTES, &contents));
	struct span rest = {text_string(&contents), text_string(&contents) + contents.count}, line;
	for (unsigned number = 1; span_take_line(&rest, &line); number++)
		if (span_length(line = span_trim(line)) && *line.start != '#' &&
		    !take_credential(target, line))
			return advise_credentials(
				error_create(_("line %u of %s sets no credential"), number, name));
	return NULL;
}

static struct error *check_credentials(struct push_target *target)
{
	char **credentials = target->credentials;
	for (enum credential which = 0; which < CREDENTIAL_COUNT; which++) {
		if (credentials[which] && !*credentials[which])
			free(TAKE(credentials[which]));
		if (credentials[which] && strpbrk(credentials[which], "\r\n"))
			return error_create(_("%s holds a line break"), credential_names[which]);
	}
	if (!credentials[CREDENTIAL_USER] != !credentials[CREDENTIAL_PASSWORD] ||
	    (credentials[CREDENTIAL_USER] && credentials[CREDENTIAL_TOKEN]))
		return advise_credentials(error_create(_(
			"cannot push: the credentials are neither a token alone nor a user with a password")));
	return NULL;
}

struct error *push_target_init(struct push_target *target, const struct push_options *options)
{
	*target = (struct push_target){0};
	TRY(take_url(target, options->url));
	TRY(take_labels(target, &options->labels));
	for (enum credential which = 0; which < CREDENTIAL_COUNT; which++) {
		target->credentials[which] = xstrdup_or_null(getenv(credential_names[which]));
		unsetenv(credential_names[which]);
	}
	if (options->credentials_path)
		TRY(read_credentials(target, options->credentials_path));
	return check_credentials(target);
}

void push_target_deinit(struct push_target *target)
{
	free(target->url);
	free(target->series);
	for (enum credential which = 0; which < CREDENTIAL_COUNT; which++)
		free(target->credentials[which]);
}
