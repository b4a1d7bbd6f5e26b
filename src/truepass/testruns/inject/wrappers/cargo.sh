# shellcheck shell=sh disable=SC2154,SC2086
# Has `cargo test` and `cargo nextest run` follow the request. Both stop at a failure unless they are told otherwise.

tp_toolchain=
case $1 in +*) tp_toolchain=$1 && shift ;; esac
case "$1 $2" in
    "test "* | "t "*) tp_command="test" && shift ;;
    "nextest run" | "nextest r") tp_command="nextest run" && shift 2 ;;
    *) exec "$tp_program" $tp_toolchain "$@" ;;
esac
export TRUEPASS_PROBE_INSIDE=1

# Filters add up, so ours would widen a command that has one. A word that is no option's value may be a filter.
tp_previous='' tp_dashes=''
for tp_word; do
    shift
    tp_option=$tp_previous tp_previous=$tp_word
    case $tp_word in
        --) tp_dashes=yes ;;
        -E* | --filterset* | --filter-expr* | --partition*) tp_filterset= ;;
        --exact | --skip* | --doc) tp_names= ;;
        --no-fail-fast | --nff | --fail-fast | --ff | --max-fail*) [ -n "$tp_stopping" ] && continue ;;
        -*) ;;
        *)
            case $tp_option in
                --max-fail) [ -n "$tp_stopping" ] && continue ;;
                -p | --package | --exclude | --test | --bin | -F | --features | -j | --jobs | --profile) ;;
                --target | --target-dir | --manifest-path | --color | --test-threads) ;;
                *) tp_names= ;;
            esac
            ;;
    esac
    set -- "$@" "$tp_word"
done

[ "$tp_stopping" = keep_going ] && set -- --no-fail-fast "$@"
if [ "$tp_command" != test ]; then
    # A profile may hide the tests that pass.
    export NEXTEST_STATUS_LEVEL="${NEXTEST_STATUS_LEVEL:-pass}"
    [ "$tp_stopping" = fail_fast ] && set -- --fail-fast "$@"
    [ -n "$tp_filterset" ] && export NEXTEST_NO_TESTS=pass && set -- -E "$tp_filterset" "$@"
elif [ -n "$tp_names" ] && ! grep -rqs --include=Cargo.toml --exclude-dir=target 'harness *= *false' "$tp_root"; then
    # A test with a harness of its own may refuse these arguments.
    [ -n "$tp_dashes" ] || set -- "$@" --
    set -- "$@" --exact $tp_names
fi
exec "$tp_program" $tp_toolchain $tp_command "$@"
