# shellcheck shell=sh disable=SC2154
# Has `bun test` write a JUnit report, and follow the request.

[ "$1" = test ] || exec "$tp_program" "$@"
shift
export TRUEPASS_PROBE_INSIDE=1

# Bun writes one report, so where the user has asked for one, that is read.
tp_report=$(sed -n "s/^ *junit *= *[\"']\(.*\)[\"'].*/\1/p" bunfig.toml 2>/dev/null)
tp_previous=
for tp_word; do
    shift
    case $tp_word in
        --reporter-outfile=*) tp_report=${tp_word#*=} ;;
        -t* | --test-name-pattern* | --grep*) tp_pattern= ;;
        --bail | --bail=*) [ -n "$tp_stopping" ] && continue ;;
    esac
    [ "$tp_previous" = --reporter-outfile ] && tp_report=$tp_word
    tp_previous=$tp_word
    set -- "$@" "$tp_word"
done

if [ -z "$tp_report" ]; then
    tp_report=$tp_scratch/$$.xml
    set -- --reporter=junit --reporter-outfile="$tp_report" "$@"
fi
tp_announce "$tp_report"
[ "$tp_stopping" = fail_fast ] && set -- --bail=1 "$@"
[ -n "$tp_pattern" ] && set -- --pass-with-no-tests --test-name-pattern="$tp_pattern" "$@"
exec "$tp_program" test "$@"
