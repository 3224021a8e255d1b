#compdef tui-top
# Zsh completion for tui-top. The program says what fits, from its option table.

local -a before found
before=(${(Q)words[2,CURRENT-1]})
found=(${(f)"$(${~words[1]} --complete $before "$PREFIX" 2>/dev/null)"})

if [[ $found[1] == :command ]]; then
	_command_names -e
elif (( $#found )); then
	# _describe wants "word:purpose".
	found=(${found//:/\\:})
	found=(${found/$'\t'/:})
	_describe tui-top found
else
	compset -P '--[^=]#='
	_files
fi
