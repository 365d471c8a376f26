# Bash completion. The options come from --help, so that new passes need no change here.
_spirv_legalize() {
    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} choices=
    # Bash splits --name=value into three words.
    if [[ $word == = ]]; then
        word=
    elif [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    case $option in
    --target-env) choices="vulkan1.0 vulkan1.1 vulkan1.1spv1.4 vulkan1.2 vulkan1.3 vulkan1.4" ;;
    --variable-pointers) choices="auto never" ;;
    *) [[ $word != -* ]] || choices=$("$1" --help | grep -oE -- '--[a-z][a-z-]+' | sort -u) ;;
    esac
    # shellcheck disable=SC2207 # No choice holds a space or a wildcard.
    COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _spirv_legalize spirv-legalize
