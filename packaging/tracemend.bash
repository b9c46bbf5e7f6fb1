# shellcheck shell=bash
# Bash completion for tracemend. Anything but an option is a file.
_tracemend() {
    COMPREPLY=()
    if [[ $2 == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "--sample --repairs --screenshot --problem --panel --help --version" -- "$2")
    fi
}
complete -o default -F _tracemend tracemend
