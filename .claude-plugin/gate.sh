#!/bin/sh
# The plugin's hook. It always exits 0, since any other code could read as a block.
# An agent that was started from the desktop often lacks the folder of pipx and uv on its PATH.
for program in truepass "$HOME/.local/bin/truepass"; do
    if command -v "$program" >/dev/null 2>&1; then
        # A variable and not a flag: the plugin may be newer than the program.
        TRUEPASS_PLUGIN=1 "$program" hook claude
        exit 0
    fi
done
if [ "${1-}" = SessionStart ]; then
    echo '{"systemMessage": "truepass: no claim is checked, because the plugin cannot find the truepass program. Install it with pipx or uv, as docs/install.md in its repository says. / truepass 프로그램을 찾을 수 없어 주장을 검사하지 않습니다. pipx나 uv로 설치하세요."}'
fi
exit 0
