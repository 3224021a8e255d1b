/* Posts a profile. Only a status or curl's fixed words come back, since a server may echo a secret.
 */
#include "fleet/ingest.h"

#include "base/memory.h"

#ifdef HAVE_CURL
#include <curl/curl.h>
#include <dlfcn.h>
#include <inttypes.h>

enum { CONNECT_SECONDS = 10, REQUEST_SECONDS = 30 };

#define LIBRARY_FUNCTIONS(X)                                                                       \
	X(easy_init)                                                                               \
	X(easy_cleanup)                                                                            \
	X(easy_setopt)                                                                             \
	X(easy_getinfo)                                                                            \
	X(easy_perform)                                                                            \
	X(easy_escape)                                                                             \
	X(easy_strerror)                                                                           \
	X(slist_append)                                                                            \
	X(slist_free_all)                                                                          \
	X(free)

struct ingest_client {
	const struct push_target *target;
	CURL *curl;
	struct curl_slist *headers;
#define DECLARE(name) __typeof__(curl_##name) *(name);
	LIBRARY_FUNCTIONS(DECLARE)
#undef DECLARE
};

static size_t ignore_body(UNUSED char *bytes, size_t size, size_t count, UNUSED void *context)
{
	return size * count;
}

static int check_cancel(void *cancel, UNUSED curl_off_t to_get, UNUSED curl_off_t got,
			UNUSED curl_off_t to_send, UNUSED curl_off_t sent)
{
	return atomic_load((atomic_bool *)cancel);
}

static void add_header(struct ingest_client *client, const char *start, const char *value)
{
	AUTO_FREE char *line = value ? xasprintf("%s%s", start, value) : NULL;
	if (line)
		client->headers = client->slist_append(client->headers, line);
}

/* Redirects stay off, so credentials go to no other server. */
static void set_options(struct ingest_client *client, const atomic_bool *cancel)
{
	char *const *credentials = client->target->credentials;
	add_header(client, "Content-Type: ", "application/octet-stream");
	add_header(client, "Expect:", "");
	add_header(client, "Authorization: Bearer ", credentials[CREDENTIAL_TOKEN]);
	add_header(client, "X-Scope-OrgID: ", credentials[CREDENTIAL_TENANT]);
	CURL *curl = client->curl;
	client->easy_setopt(curl, CURLOPT_HTTPHEADER, client->headers);
	client->easy_setopt(curl, CURLOPT_USERNAME, credentials[CREDENTIAL_USER]);
	client->easy_setopt(curl, CURLOPT_PASSWORD, credentials[CREDENTIAL_PASSWORD]);
	client->easy_setopt(curl, CURLOPT_USERAGENT, PACKAGE "/" PACKAGE_VERSION);
	client->easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	client->easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
	client->easy_setopt(curl, CURLOPT_TIMEOUT, (long)REQUEST_SECONDS);
	client->easy_setopt(curl, CURLOPT_WRITEFUNCTION, ignore_body);
	client->easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_cancel);
	client->easy_setopt(curl, CURLOPT_XFERINFODATA, cancel);
	client->easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
	/* curl's own program reads this one, and the library does not. */
	if (secure_getenv("CURL_CA_BUNDLE"))
		client->easy_setopt(curl, CURLOPT_CAINFO, secure_getenv("CURL_CA_BUNDLE"));
}

/* The library stays loaded: curl and its TLS libraries do not all survive being unloaded. */
struct error *ingest_client_create(const struct push_target *target, const atomic_bool *cancel,
				   struct ingest_client **result)
{
	AUTO_FREE struct ingest_client *client = xcalloc(1, sizeof(*client));
	void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
	bool is_whole = library != NULL;
#define LOOK_UP(name) is_whole = is_whole && (client->name = dlsym(library, "curl_" #name));
	LIBRARY_FUNCTIONS(LOOK_UP)
#undef LOOK_UP
	if (!is_whole)
		return error_advise(error_create(_("cannot load libcurl: %s"), dlerror()),
				    _("Install it (Debian package libcurl4)."));
	if (!(client->curl = client->easy_init()))
		return error_create(_("cannot start libcurl"));
	client->target = target;
	set_options(client, cancel);
	*result = TAKE(client);
	return NULL;
}

void ingest_client_destroy(struct ingest_client *client)
{
	if (!client)
		return;
	client->easy_cleanup(client->curl);
	client->slist_free_all(client->headers);
	free(client);
}

static struct error *error_of_status(long status, bool *is_final)
{
	*is_final = status < 500 && status != 408 && status != 429;
	struct error *err = error_create(_("the server answered with HTTP status %ld"), status);
	if (status == 401 || status == 403)
		return error_advise(err, _("Check the credentials, and the tenant."));
	if (status == 404 || status / 100 == 3)
		return error_advise(
			err,
			_("Check the URL: it is the server's base, to which /ingest is added."));
	return err;
}

struct error *ingest_send(struct ingest_client *client, const struct ingest_profile *profile,
			  bool *is_final)
{
	char *series = client->easy_escape(client->curl, client->target->series, 0);
	AUTO_TEXT struct text url = {0};
	text_printf(&url,
		    "%s/ingest?format=pprof&from=%" PRIu64 "&name=%s&spyName=" PACKAGE
		    "&until=%" PRIu64,
		    client->target->url, profile->from, series, profile->until);
	client->free(series);
	if (profile->frequency_hz)
		text_printf(&url, "&sampleRate=%" PRIu64, profile->frequency_hz);
	client->easy_setopt(client->curl, CURLOPT_URL, url.items);
	client->easy_setopt(client->curl, CURLOPT_POSTFIELDSIZE_LARGE,
			    (curl_off_t)profile->body.count);
	client->easy_setopt(client->curl, CURLOPT_POSTFIELDS, profile->body.items);
	CURLcode result = client->easy_perform(client->curl);
	*is_final = result == CURLE_URL_MALFORMAT;
	if (result != CURLE_OK)
		return error_create("%s", client->easy_strerror(result));
	long status = 0;
	client->easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
	return status / 100 == 2 ? NULL : error_of_status(status, is_final);
}

#else

static struct error *error_not_built_in(void)
{
	return error_advise(
		error_create(_("cannot push: this tui-top was built without libcurl")),
		_("Install its headers (Debian package libcurl4-openssl-dev), and build again."));
}

struct error *ingest_client_create(UNUSED const struct push_target *target,
				   UNUSED const atomic_bool *cancel,
				   UNUSED struct ingest_client **result)
{
	return error_not_built_in();
}

void ingest_client_destroy(UNUSED struct ingest_client *client)
{
}

struct error *ingest_send(UNUSED struct ingest_client *client,
			  UNUSED const struct ingest_profile *profile, bool *is_final)
{
	*is_final = true;
	return error_not_built_in();
}

#endif
