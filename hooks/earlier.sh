# Your own hook runs next. A temporary copy of this folder gives it its old name and neighbours.
if [ -x "${0%/*}/$handover_earlier" ]; then (
	handover_hooks=$(CDPATH='' cd "${0%/*}" && pwd -P) || exit
	handover_copy=$(mktemp -d "$handover_hooks.XXXXXX") || exit
	trap 'rm -rf "$handover_copy"' EXIT
	trap 'exit 130' HUP INT TERM
	# Hard links, where the disk has them, so that what the hook appends to a file is kept.
	cp -RPl "$handover_hooks/." "$handover_copy" 2>/dev/null ||
		cp -RPpf "$handover_hooks/." "$handover_copy" || exit
	rm "$handover_copy/${0##*/}" &&
		mv -f "$handover_copy/$handover_earlier" "$handover_copy/${handover_earlier%.*}" || exit
	"$handover_copy/${handover_earlier%.*}" "$@"
	handover_status=$?
	# Keep the files that it made beside itself.
	cp -RPn "$handover_copy/." "$handover_hooks" 2>/dev/null
	exit "$handover_status"
) || exit; fi
