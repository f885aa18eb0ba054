handover_run hook commit-msg "$1" || exit
