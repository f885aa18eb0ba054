handover_refs=$(cat)
if [ -n "$handover_refs" ]; then
	printf '%s\n' "$handover_refs" | handover_run hook pre-push "$@" || exit
	# Git sends the refs once, so put them back for the rest of this script.
	exec <<HANDOVER_REFS
$handover_refs
HANDOVER_REFS
fi
