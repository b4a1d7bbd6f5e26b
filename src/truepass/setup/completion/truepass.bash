# Completion for truepass. Made by `truepass completion bash`.
_truepass() {
    local kind line typed=${COMP_WORDS[COMP_CWORD]}
    COMPREPLY=()
    {
        IFS= read -r kind
        while IFS= read -r line; do
            printf -v line %q "${line%%$'\t'*}"
            COMPREPLY+=("$line")
        done
    } < <(command truepass __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
    if [[ $kind == programs && $typed != */* ]]; then
        while IFS= read -r line; do COMPREPLY+=("$line"); done < <(compgen -c -- "$typed")
    elif [[ $kind == folders ]]; then
        compopt +o default -o dirnames 2>/dev/null
    elif [[ -z $kind ]]; then
        compopt +o default 2>/dev/null
    fi
    return 0
}
complete -o default -F _truepass truepass
