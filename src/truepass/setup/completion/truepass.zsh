#compdef truepass
# Completion for truepass. Made by `truepass completion zsh`.
_truepass() {
    local -a lines described
    local line name summary
    lines=("${(@f)$(command truepass __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
    for line in "${(@)lines[2,-1]}"; do
        name=${line%%$'\t'*} summary=${line#*$'\t'}
        described+=("${name//:/\\:}${summary:+:$summary}")
    done
    compset -P 1 '--*='
    (( $#described )) && _describe -V truepass described && return
    case $lines[1] in
        files) _files ;;
        folders) _files -/ ;;
        programs) _command_names -e ;;
        *) return 1 ;;
    esac
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
    _truepass "$@"
else
    compdef _truepass truepass
fi
