# shellcheck shell=bash
# Completes the jobs and options of a jd2ff tool from its --help. It is installed under each tool's name.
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
    FORMAT) choices=$(sed -n 's/.* FORMAT *\(.*\) (default.*/\1/p' <<<"$help" | sed 's/,\| or / /g') ;;
    LAYOUT) choices='standard wide-tid' ;;
    *'|'*) choices=${value//|/ } ;;
    '')
        if [[ $word == -* ]]; then
            choices=$(sed -n 's/^ *\(-., \)\{0,1\}\(--[a-z-]*\)[[ ].*/\2/p' <<<"$help")
        elif [[ $previous == "$tool" && $help =~ ^usage:\ [a-z]+\ ([a-z|]+)\  ]]; then
            choices=${BASH_REMATCH[1]//|/ }
        else
            return 0
        fi
        ;;
    *) compopt +o default 2>/dev/null ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _jd2ff "${BASH_SOURCE[0]##*/}"
