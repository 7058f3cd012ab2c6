# shellcheck shell=bash
# Completes the options of a jd2ff tool from its --help. It is installed under each tool's name.
_jd2ff() {
    local tool=$1 word=$2 previous=$3 help value choices
    help=$("$tool" --help 2>/dev/null)
    value=$(awk -v option="$previous" '
        match($0, /^ +(-., )?--[a-z-]+ [^ ]+/) {
            count = split(substr($0, 1, RLENGTH), words, /[ ,]+/)
            if (words[2] == option || words[count - 1] == option) print words[count]
        }' <<<"$help")
    COMPREPLY=()
    case $value in
    DIR)
        compopt -o dirnames +o default 2>/dev/null
        return
        ;;
    FILE) return ;;
    LAYOUT) choices='standard wide-tid' ;;
    *'|'*) choices=${value//|/ } ;;
    '')
        [[ $word == -* ]] || return 0
        choices=$(sed -n 's/^ *\(-., \)\{0,1\}\(--[a-z-]*\)[[ ].*/\2/p' <<<"$help")
        ;;
    *) compopt +o default 2>/dev/null ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _jd2ff "${BASH_SOURCE[0]##*/}"
