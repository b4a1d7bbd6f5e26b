# Completion for truepass. Made by `truepass completion fish`.
function __truepass_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l flag (string match -r -- '^--[^=]*=' "$typed")
    set -l rest (string replace -r -- '^--[^=]*=' '' "$typed")
    set -l lines (command truepass __complete $words[2..] "$typed" 2>/dev/null)
    set -l found $lines[2..]
    switch "$lines[1]"
        case files
            set -a found (__fish_complete_path "$rest")
        case folders
            set -a found (__fish_complete_directories "$rest")
        case programs
            set -a found (complete -C "$typed")
    end
    for line in $found
        printf '%s%s\n' "$flag" $line
    end
end
complete --command truepass --no-files --keep-order --arguments '(__truepass_complete)'
