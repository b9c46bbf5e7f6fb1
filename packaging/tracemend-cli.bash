# shellcheck shell=bash
# Bash completion for tracemend-cli. Commands and options come from its own help, so they cannot fall behind.
_tracemend_cli() {
    local program=${1/#\~/$HOME} word=$2 previous=$3 choices=
    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$program" --help | sed -nE '/^Subcommands/I,$s/^  ([a-z][a-z-]*) .*/\1/p')"
    elif [[ $previous == --fix ]]; then
        choices=auto
    elif [[ $previous == --host ]]; then
        choices="keep drop"
    elif [[ $previous == --target ]]; then
        choices="chakra astra-sim"
    elif [[ $previous == convert ]] && ((COMP_CWORD == 2)); then
        choices=PyTorch
    elif [[ $word == -* ]]; then
        choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- '--[a-z][a-z_-]*')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _tracemend_cli tracemend-cli
