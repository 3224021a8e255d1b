/*
 * The one list of what keys do. The bindings, the help and the footer all come from it.
 *
 * X(NAME, group, keys, label in the footer, line in the help)
 * Keys are parted by spaces, and the footer shows the first. Where two groups of a view bind one
 * key, the later group has it.
 */
#pragma once

#include "base/i18n.h"

/* clang-format off */
#define KEY_GROUP_LIST(X) \
	X(EVERYWHERE, N_("Everywhere")) \
	X(SAMPLES,    N_("Choosing the samples")) \
	X(FUNCTION,   N_("On the selected row")) \
	X(OUTLINE,    N_("Top, Tree, Objects and Threads")) \
	X(OBJECTS,    N_("Objects")) \
	X(THREADS,    N_("Threads")) \
	X(FLAME,      N_("Flame")) \
	X(SOURCE,     N_("Source")) \
	X(VARIABLES,  N_("Among a line's variables")) \
	X(PROBES,     N_("Probes")) \
	X(PATHS,      N_("The paths of a call"))

#define ACTION_LIST(X) \
	X(UP,            EVERYWHERE, "Up k",        N_("up"),         N_("Move up")) \
	X(DOWN,          EVERYWHERE, "Down j",      N_("down"),       N_("Move down")) \
	X(LEFT,          EVERYWHERE, "Left",        N_("close"),      N_("Close a node, or move left")) \
	X(RIGHT,         EVERYWHERE, "Right",       N_("open"),       N_("Open a node, or move right")) \
	X(PAGE_UP,       EVERYWHERE, "PgUp",        N_("page up"),    N_("Move up a page")) \
	X(PAGE_DOWN,     EVERYWHERE, "PgDn",        N_("page down"),  N_("Move down a page")) \
	X(FIRST,         EVERYWHERE, "Home",        N_("first"),      N_("Go to the first row")) \
	X(LAST,          EVERYWHERE, "End",         N_("last"),       N_("Go to the last row")) \
	X(ENTER,         EVERYWHERE, "Enter +",     N_("expand"),     N_("Open or close one level; zoom in")) \
	X(BACK,          EVERYWHERE, "Esc",         N_("back"),       N_("Undo the last step, or go back")) \
	X(SEARCH,        EVERYWHERE, "/",           N_("filter"),     N_("Filter or search as you type; Enter keeps it")) \
	X(VIEW_TOP,      EVERYWHERE, "1",           N_("Top"),        N_("Top: functions, with their callers or callees")) \
	X(VIEW_TREE,     EVERYWHERE, "2",           N_("Tree"),       N_("Tree: calls from the roots down")) \
	X(VIEW_FLAME,    EVERYWHERE, "3",           N_("Flame"),      N_("Flame: the tree as a flame graph")) \
	X(VIEW_OBJECTS,  EVERYWHERE, "4",           N_("Objects"),    N_("Objects: the kernel, modules, programs and libraries")) \
	X(VIEW_THREADS,  EVERYWHERE, "5",           N_("Threads"),    N_("Threads: processes and their threads")) \
	X(VIEW_PROBES,   EVERYWHERE, "6",           N_("Probes"),     N_("Probes: hits, values and latency")) \
	X(FIND_FUNCTION, EVERYWHERE, "o",           N_("find"),       N_("Open any function, tracepoint or marker by name, or a place in an oops")) \
	X(FOLDER,        EVERYWHERE, "L",           N_("folder"),     N_("Look in another folder for debug files and sources")) \
	X(SAVE,          EVERYWHERE, "S",           N_("save"),       N_("Save the profile, in the format of the name's suffix; Tab at the prompt saves only what is showing")) \
	X(OUTPUT,        EVERYWHERE, "O",           N_("output"),     N_("Show the launched command's output")) \
	X(NOTES,         EVERYWHERE, "!",           N_("notes"),      N_("Show the notes, with their remedies")) \
	X(DOWNLOADS,     EVERYWHERE, "D",           N_("cancel"),     N_("Cancel the downloads of debug files, or try them again")) \
	X(REDRAW,        EVERYWHERE, "Ctrl-L",      N_("redraw"),     N_("Draw the screen afresh")) \
	X(HELP,          EVERYWHERE, "? h F1",      N_("help"),       N_("Show this help")) \
	X(QUIT,          EVERYWHERE, "q",           N_("quit"),       N_("Quit")) \
	\
	X(NEXT_EVENT,    SAMPLES,    "Tab",         N_("event"),      N_("Show the next event")) \
	X(BESIDE,        SAMPLES,    "|",           N_("side by side"), N_("Show another event beside this one, with their ratio, or stop")) \
	X(WAITING,       SAMPLES,    "W",           N_("waiting"),    N_("Switch between CPU, waiting and wall time")) \
	X(WAKER,         SAMPLES,    "B",           N_("woken by"),   N_("Record who ends each wait; on a waker, go to its thread")) \
	X(IDLE,          SAMPLES,    "X",           N_("idle threads"), N_("Show the threads that only wait for work, or set them aside")) \
	X(COMMAND_LINE,  SAMPLES,    "y",           N_("command"),    N_("Show and copy the command that starts with this view")) \
	X(HIDE_KERNEL,   SAMPLES,    "K",           N_("hide kernel"), N_("Hide the kernel, or show it again")) \
	X(HIDE_USER,     SAMPLES,    "U",           N_("hide user"),  N_("Hide user code, or show it again")) \
	X(INLINED,       SAMPLES,    "I",           N_("inlined"),    N_("Give inlined functions rows of their own, or fold them in again")) \
	X(FRAMES,        SAMPLES,    "J",           N_("frames"),     N_("Python, Java, JavaScript: show the runtime's machinery too, or only native frames")) \
	X(RECURSION,     SAMPLES,    "r",           N_("recursion"),  N_("Collapse recursion, or show it again")) \
	X(PAUSE,         SAMPLES,    "Space",       N_("pause"),      N_("Pause the display, or resume; sampling goes on")) \
	X(ZERO,          SAMPLES,    "z",           N_("zero"),       N_("Forget all samples so far")) \
	X(WINDOW,        SAMPLES,    "w",           N_("window"),     N_("Change the length of the window of time")) \
	X(EARLIER,       SAMPLES,    "[",           N_("earlier"),    N_("Step back through time")) \
	X(LATER,         SAMPLES,    "]",           N_("later"),      N_("Step forward through time")) \
	X(BASELINE,      SAMPLES,    "b",           N_("baseline"),   N_("Mark what shows as the baseline, or drop it")) \
	X(COMPARE,       SAMPLES,    "=",           N_("compare"),    N_("Compare with the baseline by time, or by share")) \
	\
	X(DIRECTION,     FUNCTION,   "c",           N_("callers"),    N_("Switch between callers and callees")) \
	X(HOTTEST,       FUNCTION,   "H",           N_("hottest"),    N_("Follow the hottest path")) \
	X(SOURCE,        FUNCTION,   "a",           N_("source"),     N_("Show the source of this function")) \
	X(PROBE,         FUNCTION,   "p",           N_("probe"),      N_("Set a probe on this function's entry, or remove it")) \
	X(TIME,          FUNCTION,   "T",           N_("time"),       N_("Time this function, or stop")) \
	X(PATH,          FUNCTION,   "Y",           N_("why it fails"), N_("Why does it fail? Follow the paths of the calls that do")) \
	X(ONLY_OBJECT,   FUNCTION,   "d",           N_("only this object"), N_("Show only this object")) \
	X(ONLY_THREAD,   FUNCTION,   "t",           N_("only this thread"), N_("Show only this thread or process")) \
	X(HIDE_FUNCTION, FUNCTION,   "x",           N_("hide"),       N_("Hide this function; its time goes to its callers")) \
	X(HIDE_OBJECT,   FUNCTION,   "-",           N_("hide object"), N_("Hide this object; its time goes to its callers")) \
	X(WHOLE_NAME,    FUNCTION,   "F",           N_("full name"),  N_("Show the selected function's full name below, or stop")) \
	X(DETAILS,       FUNCTION,   "i",           N_("details"),    N_("Details: full name, file, build ID, and why anything is missing")) \
	\
	X(EXPAND_ENTRY,  OUTLINE,    "e",           N_("whole entry"), N_("Open or close a whole entry")) \
	X(EXPAND_ALL,    OUTLINE,    "E",           N_("expand all"), N_("Expand all")) \
	X(COLLAPSE_ALL,  OUTLINE,    "C",           N_("collapse all"), N_("Collapse all")) \
	X(SORT,          OUTLINE,    "s",           N_("sort"),       N_("Sort by the next column")) \
	X(COUNTS,        OUTLINE,    "#",           N_("counts"),     N_("Show or hide the numbers of samples")) \
	\
	X(UNSAMPLED,     OBJECTS,    "u",           N_("unsampled"),  N_("List the functions that have no samples too")) \
	\
	X(PROCESSES,     THREADS,    "P",           N_("processes"),  N_("List processes, or threads")) \
	\
	X(INVERT,        FLAME,      "v",           N_("invert"),     N_("Invert: start from the leaves, or from the roots")) \
	X(NEXT_MATCH,    FLAME,      "n",           N_("next match"), N_("Go to the next match")) \
	\
	X(NEXT_HOT,      SOURCE,     "n",           N_("next hot"),   N_("Go to the next hottest line, or to the next match of a search")) \
	X(PREVIOUS_HOT,  SOURCE,     "N",           N_("previous hot"), N_("Go back to a hotter line, or to the previous match")) \
	X(HOTTEST_LINE,  SOURCE,     "H",           N_("hottest"),    N_("Go to the hottest line")) \
	X(NEXT_MARK,     SOURCE,     "m",           N_("next mark"),  N_("Go to the next line that can take a probe")) \
	X(PREVIOUS_MARK, SOURCE,     "M",           N_("previous mark"), N_("Go to the previous line that can take a probe")) \
	X(ASSEMBLY,      SOURCE,     "A",           N_("assembly"),   N_("Switch between source and assembly")) \
	X(VARIABLES,     SOURCE,     "v",           N_("variables"),  N_("Go into the line's variables and sites, or back out")) \
	X(PROBE_LINE,    SOURCE,     "p",           N_("probe"),      N_("Set a probe on this line or instruction with the ticked variables, or remove it")) \
	X(PROBE_TYPED,   SOURCE,     "P =",         N_("type variables"), N_("Type what to record, as for perf probe, and set the probe")) \
	X(TIME_SHOWN,    SOURCE,     "T",           N_("time"),       N_("Time this function, or stop")) \
	X(COUNT_LINES,   SOURCE,     "c",           N_("count lines"), N_("Count how often each line of this function runs, or stop")) \
	X(PROBE_IF,      SOURCE,     "f",           N_("if"),         N_("Type a condition, and set the probe on this line with it")) \
	X(PATH_SHOWN,    SOURCE,     "Y",           N_("why it fails"), N_("Why does it fail? Follow the paths of the calls that do")) \
	X(COMMAND,       SOURCE,     "y",           N_("command"),    N_("Show and copy the tui-top probe command for this line")) \
	X(LOCAL_SHARES,  SOURCE,     "%",           N_("shares"),     N_("Show shares of this function, or of all samples")) \
	X(NAMESAKE,      SOURCE,     ">",           N_("next of this name"), N_("Show the next function of the same name")) \
	X(EDIT,          SOURCE,     "e",           N_("edit"),       N_("Open this line in $EDITOR")) \
	X(SOURCE_DIR,    SOURCE,     "s",           N_("folder"),     N_("Look in another folder for debug files and sources")) \
	X(SOURCE_INFO,   SOURCE,     "i",           N_("details"),    N_("Details: the file, and why anything is missing")) \
	\
	X(TICK,          VARIABLES,  "Space x",     N_("tick"),       N_("Tick a variable or a member, for the probe to record")) \
	\
	X(ADD_PROBE,     PROBES,     "n",           N_("new"),        N_("Type a probe as for --trace: a function, line, tracepoint or marker")) \
	X(EDIT_PROBE,    PROBES,     "f P =",       N_("values, if"), N_("Change what this probe records and its condition, and start it afresh")) \
	X(PROBE_COMMAND, PROBES,     "y",           N_("command"),    N_("Show and copy the tui-top probe command for this probe")) \
	X(REMOVE_PROBE,  PROBES,     "x Del p",     N_("remove"),     N_("Remove this probe")) \
	\
	X(DEEPER,        PATHS,      ">",           N_("deeper"),     N_("Follow one more level of callees")) \
	X(SHALLOWER,     PATHS,      "<",           N_("shallower"),  N_("Follow one level of callees less")) \
	/* The list ends here. */
/* clang-format on */
