# Completes heddle's commands, flags and names in bash, and in zsh after bashcompinit. For a heddle of
# your own: complete -o default -F _heddle my-heddle
# shellcheck shell=bash

_heddle() {
  local word
  COMPREPLY=()
  while read -r word; do
    COMPREPLY+=("$word")
  done < <("${COMP_WORDS[0]}" complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _heddle heddle
