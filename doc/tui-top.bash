# Bash completion for tui-top. The program says what fits, from its option table.
# shellcheck shell=bash

_tui_top() {
	# Bash parts --sort=dso and sched:sched_switch into three words, and replaces only the last.
	local words=() found=() i
	for ((i = 1; i <= COMP_CWORD; i++)); do
		if ((i > 1)) && [[ ${COMP_WORDS[i]} == [=:] || ${COMP_WORDS[i - 1]} == [=:] ]]; then
			words[-1]+=${COMP_WORDS[i]}
		else
			words+=("${COMP_WORDS[i]}")
		fi
	done
	mapfile -t found < <("${COMP_WORDS[0]/#\~/$HOME}" --complete "${words[@]}" 2>/dev/null | cut -f1)

	# An empty reply leaves the word to bash, which completes file names.
	if [[ ${found[0]-} == :command ]]; then
		mapfile -t COMPREPLY < <(compgen -c -- "${words[-1]}")
	else
		COMPREPLY=("${found[@]#"${words[-1]%"${words[-1]##*[=:]}"}"}")
	fi
}

complete -o default -F _tui_top tui-top
