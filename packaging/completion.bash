# shellcheck shell=bash
# Bash completion for qbot. Commands and options come from its own help.

_qbot_jobs() {
    timeout 2 squeue --me --noheader --states="${1:-PENDING}" --format=%F 2>/dev/null
}

# Prints what may come next, given the words so far: the program, the command, and its arguments.
_qbot_choices() {
    case "${*:2}" in
    "" | help) "$1" help 2>/dev/null | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p' ;;
    *" --to") echo subscribers all active ;;
    *" --channel" | subscribe | unsubscribe) echo email slack teams mattermost command ;;
    *" --partition" | *" -p") timeout 2 sinfo --noheader --format=%R 2>/dev/null ;;
    *" --for" | *" --since" | *" --after" | *" --pick" | *" --user" | *" -u") ;;
    check*) compgen -f -- "${COMP_WORDS[COMP_CWORD]}" ;;
    why* | fix | "fix --all") _qbot_jobs ;;
    watch*) _qbot_jobs PENDING,RUNNING ;;
    unwatch*) echo all && _qbot_jobs PENDING,RUNNING ;;
    mute* | unmute*) echo all && _qbot_jobs ;;
    set) echo pending_after remind_after alerts failures digest quiet_hours timezone ;;
    "set alerts" | "set failures") echo on off default ;;
    "set digest") echo daily weekly off default ;;
    "set digest weekly") echo mon tue wed thu fri sat sun ;;
    "set pending_after" | "set remind_after" | "set quiet_hours") echo off default ;;
    "set timezone") awk '!/^#/ {print $3}' /usr/share/zoneinfo/zone.tab 2>/dev/null ;;
    history) echo import score replay ;;
    "history import"* | "history replay"*) compgen -f -- "${COMP_WORDS[COMP_CWORD]}" ;;
    broadcast) echo list cancel ;;
    outbox) echo retry drop ;;
    "outbox retry" | "outbox drop") echo all ;;
    esac
}

_qbot() {
    local typed=${COMP_WORDS[COMP_CWORD]} words=() choices i

    for ((i = 1; i < COMP_CWORD; i++)); do
        case ${words[0]-}:${COMP_WORDS[i]} in
        check:*) words+=("${COMP_WORDS[i]}") ;; # there -c is sbatch's
        *:-c | *:--config | *:-M | *:--cluster | *:--clusters) ((++i)) ;;
        *) words+=("${COMP_WORDS[i]}") ;;
        esac
    done

    if ((i > COMP_CWORD)) && [[ ${COMP_WORDS[COMP_CWORD - 1]} =~ ^(-M|--clusters?)$ ]]; then
        choices=$(timeout 2 sacctmgr --noheader --parsable2 show clusters format=cluster 2>/dev/null)
    elif ((i > COMP_CWORD)); then
        compopt -o default 2>/dev/null # the file after -c
        return
    elif [[ $typed == -* ]]; then
        choices=$("$1" help "${words[@]:0:1}" 2>/dev/null | sed -n '/^Options:/,$s/^  \(-., \)\?\(--[a-z-]*\).*/\2/p')
    else
        choices=$(_qbot_choices "$1" "${words[@]}")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$typed")
}

complete -F _qbot qbot
