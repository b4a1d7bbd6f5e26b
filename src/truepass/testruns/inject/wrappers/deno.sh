# shellcheck shell=sh disable=SC2154
# Has `deno test` write a JUnit report, and follow the request.

[ "$1" = task ] && [ -n "$tp_preload" ] && export NODE_OPTIONS="$NODE_OPTIONS --require $tp_preload"
[ "$1" = test ] || exec "$tp_program" "$@"
shift
export TRUEPASS_PROBE_INSIDE=1

tp_report=$tp_scratch/$$.xml
for tp_word; do
    shift
    case $tp_word in
        --junit-path* | --reporter=junit | junit) tp_report= ;;
        --filter*) tp_pattern= ;;
        --fail-fast*) [ -n "$tp_stopping" ] && continue ;;
    esac
    set -- "$@" "$tp_word"
done

if [ -n "$tp_report" ]; then
    tp_announce "$tp_report"
    set -- --junit-path="$tp_report" "$@"
fi
[ "$tp_stopping" = fail_fast ] && set -- --fail-fast=1 "$@"
[ -n "$tp_pattern" ] && set -- --filter="$tp_pattern" "$@"
exec "$tp_program" test "$@"
