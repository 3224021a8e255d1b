# Bash completion for tui-top. Flags come from --help, so that they cannot fall behind.
# shellcheck shell=bash

_tui_top() {
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local commands='top record report probe doctor' command=top words='' i
	[[ " $commands " != *" ${COMP_WORDS[1]} "* ]] || command=${COMP_WORDS[1]}
	COMPREPLY=()

	# An empty reply leaves the word to bash, which completes file names.
	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$current")
		return
	done
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}

	case $command:$previous in
	*:--call-graph) words='dwarf fp none' ;;
	*:--unwinder) words='cached libunwind' ;;
	*:--format) words='pprof folded' ;;
	*:--window) words=all ;;
	*:-e | *:--event) words='cycles instructions cache-misses branch-misses cpu-clock off-cpu wall page-faults context-switches' ;;
	top:-s | report:-s | *:--sort) words='comm pid tid cpu cgroup dso symbol srcline' ;;
	*:-u | *:--uid) words=$(compgen -u) ;;
	*:-p | *:--pid) words=$(cd /proc && echo [0-9]*) ;;
	probe:-m | *:--module) words=$(cut -d' ' -f1 /proc/modules 2>/dev/null) ;;
	*)
		if [[ $current == -* ]]; then
			words=$("${COMP_WORDS[0]}" "$command" --help 2>/dev/null |
				sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p')
		elif ((COMP_CWORD == 1)); then
			words=$commands
		fi
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _tui_top tui-top
