/*
 * Waits in known places, and prints "FUNCTION MICROSECONDS" for each by its own clock.
 * Usage: waiting SCENE [SECONDS]. Scenes that never end print "ready" once they are set up.
 */
#define _GNU_SOURCE
#include <alloca.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

enum { IDLE_WORKERS = 8 };

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static int there[2], back[2];
static atomic_bool is_over;
static double seconds;

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double thread_cpu(void)
{
	struct timespec used;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

#define TIMED(sum, call) ((sum) -= now(), (call), (sum) += now())
#define SLEEPER(name, microseconds)                                                                \
	static FRAME void name(void)                                                               \
	{                                                                                          \
		usleep(microseconds);                                                              \
		NO_TAIL_CALL();                                                                    \
	}

SLEEPER(nap, 1000)
SLEEPER(doze, 40000)
SLEEPER(long_pause, 250000)
SLEEPER(write_out, 30000)

static void report(const char *name, double spent)
{
	printf("%s %.0f\n", name, spent * 1e6);
}

/* A thread takes the name of the one that starts it. */
static void start(const char *name, void *(*run)(void *))
{
	char own_name[16];
	pthread_t thread;
	prctl(PR_GET_NAME, own_name);
	prctl(PR_SET_NAME, name);
	pthread_create(&thread, NULL, run, NULL);
	prctl(PR_SET_NAME, own_name);
}

static void say_ready(void)
{
	puts("ready");
	fflush(stdout);
}

static void keep_to_one_cpu(void)
{
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static FRAME void compute(void)
{
	for (double end = thread_cpu() + 0.03; thread_cpu() < end;)
		SPIN(100000);
}

/* A parent waits uninterruptibly for the child that has borrowed its memory. */
static FRAME void spawn(time_t whole_seconds)
{
	struct timespec length = {whole_seconds, 30000000};
	pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL); /* NOLINT(clang-analyzer-unix.Vfork) */
		nanosleep(&length, NULL);	  /* NOLINT(clang-analyzer-unix.Vfork) */
		_exit(0);
	}
	waitpid(child, NULL, 0);
}

static void mixed(void)
{
	double in_nap = 0, in_doze = 0, in_compute = 0, in_spawn = 0;
	int rounds = 0;
	for (double end = now() + seconds; now() < end; rounds++) {
		for (int i = 0; i < 10; i++)
			TIMED(in_nap, nap());
		TIMED(in_doze, doze());
		TIMED(in_compute, compute());
		TIMED(in_spawn, spawn(0));
	}
	report("nap", in_nap);
	report("doze", in_doze);
	report("compute", in_compute);
	report("spawn", in_spawn);
	printf("rounds %d\n", rounds);
}

static void *crowd_out(void *unused)
{
	while (!is_over)
		SPIN(100000);
	return unused;
}

static void crowded(void)
{
	keep_to_one_cpu();
	start("rival", crowd_out);
	double in_compute = 0, running = -thread_cpu();
	for (double end = now() + seconds; now() < end;)
		TIMED(in_compute, compute());
	report("compute", in_compute - (running + thread_cpu()));
}

static FRAME void *echo(void *unused)
{
	for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
		continue;
	return unused;
}

/* Returns how many switches it took. */
static FRAME double rally(double length)
{
	char byte = 0;
	double switches = 0;
	for (double end = now() + length; now() < end; switches += 200)
		for (int i = 0; i < 100; i++)
			if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
				exit(1);
	return switches;
}

/* Prints the nanoseconds of CPU time that a switch takes. */
static void ping_pong(void)
{
	keep_to_one_cpu();
	start("echo", echo);
	rally(seconds / 4);
	clock_t began = clock();
	double switches = rally(seconds);
	report("switch", 1000 * (double)(clock() - began) / CLOCKS_PER_SEC / switches);
}

static void steady(void)
{
	say_ready();
	for (double end = now() + seconds; now() < end;)
		usleep(930);
}

/* The thread that switches without rest is also the one that waits long. */
static void storm(void)
{
	keep_to_one_cpu();
	start("echo", echo);
	double in_pause = 0, in_rally = 0, switches = 0;
	for (int i = 0; i < 2; i++) {
		TIMED(in_rally, switches += rally(seconds / 3));
		TIMED(in_pause, long_pause());
	}
	TIMED(in_rally, switches += rally(seconds / 3));
	report("long_pause", in_pause);
	report("rally", in_rally);
	printf("hertz %.0f\n", switches / in_rally);
}

static FRAME void *wait_for_work(void *unused)
{
	pthread_mutex_lock(&queue_lock);
	while (!is_over)
		pthread_cond_wait(&has_work, &queue_lock);
	pthread_mutex_unlock(&queue_lock);
	return unused;
}

static FRAME void flush_all(void)
{
	pthread_mutex_lock(&table_lock);
	write_out();
	pthread_mutex_unlock(&table_lock);
	NO_TAIL_CALL();
}

static FRAME void update(void)
{
	pthread_mutex_lock(&table_lock);
	pthread_mutex_unlock(&table_lock);
	NO_TAIL_CALL();
}

static void *keep_flushing(void *unused)
{
	while (!is_over) {
		flush_all();
		usleep(10000);
	}
	return unused;
}

static void contended(void)
{
	for (int i = 0; i < IDLE_WORKERS; i++)
		start("pool", wait_for_work);
	start("flusher", keep_flushing);
	say_ready();
	double in_update = 0;
	for (double end = now() + seconds; now() < end;) {
		TIMED(in_update, update());
		nap();
	}
	report("update", in_update);
}

/* Leaves return addresses on the stack, where later frames have locals that they do not set. */
static FRAME void litter(int depth) /* NOLINT(misc-no-recursion) */
{
	void (*volatile again)(int) = litter;
	if (depth)
		again(depth - 1);
	NO_TAIL_CALL();
}

static FRAME void read_request(void)
{
	char request[512];
	if (read(there[0], request, sizeof(request)) < 0)
		exit(1);
}

static FRAME void read_sized(size_t size)
{
	if (read(there[0], alloca(size), size) < 0)
		exit(1);
}

static FRAME void *serve(void *unused)
{
	void (*volatile handler)(void) = read_request;
	litter(64);
	handler();
	return unused;
}

static FRAME void *serve_sized(void *unused)
{
	litter(64);
	read_sized(700);
	return unused;
}

static FRAME void *hang(void *unused)
{
	spawn((time_t)seconds);
	return unused;
}

static void asleep(void)
{
	pthread_mutex_lock(&table_lock);
	start("server", serve);
	start("sized", serve_sized);
	start("pool", wait_for_work);
	start("hung", hang);
	start("flusher", keep_flushing);
	say_ready();
	sleep((unsigned)seconds);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {{"mixed", mixed},		{"crowded", crowded}, {"storm", storm},
		      {"contended", contended}, {"asleep", asleep},   {"ping-pong", ping_pong},
		      {"steady", steady}};
	seconds = argc > 2 ? strtod(argv[2], NULL) : 1;
	if (pipe(there) || pipe(back))
		return 1;
	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(scenes[0]); i++) {
		if (strcmp(argv[1], scenes[i].name) == 0) {
			scenes[i].play();
			return 0;
		}
	}
	return 2;
}
