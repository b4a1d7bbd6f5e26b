# shellcheck shell=sh disable=SC2154
# The start of every wrapper. variables/wrappers.py has set the request, in names that no user's variable has.

set -f
tp_path=
IFS=:
for tp_folder in $PATH; do
    [ "$tp_folder" = "$tp_scratch/bin" ] || tp_path=${tp_path:+$tp_path:}$tp_folder
done
unset IFS
tp_program=$(PATH=$tp_path && command -v "$tp_name") || {
    echo "sh: $tp_name: not found" >&2
    exit 127
}

# A version manager's shim may hand over to the next program of its name on PATH, which would be this one for ever.
[ "$TRUEPASS_WRAPPED" = "$tp_name $$" ] && PATH=$tp_path
export TRUEPASS_WRAPPED="$tp_name $$"

# A runner that a test starts is that test's subject, and may be meant to fail.
[ -n "$TRUEPASS_PROBE_INSIDE" ] && exec "$tp_program" "$@"

# Leaves a note for formats/reports.py: the runner, its folder, and the path of the JUnit report that it will write.
tp_announce() {
    printf '%s\n' "$tp_name" "$PWD" "$1" >"$tp_scratch/$$.run"
}
