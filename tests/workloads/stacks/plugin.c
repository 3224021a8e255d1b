/* A library for plugin_host, which spends its time in run_plugin;HOT. It needs no C library. */
#ifndef HOT
#define HOT hot_loop
#endif

void run_plugin(void);
/* Never defined: it only gives the library a stub. */
void absent_function(void) __attribute__((weak));

__attribute__((noinline)) static void HOT(void)
{
	for (volatile unsigned long round = 0; round < 1000000; round++)
		;
}

void run_plugin(void)
{
	HOT();
	if (absent_function)
		absent_function();
}
