handover_run() {
	if [ -x "$handover_python" ]; then
		# -P keeps a folder named handover in this repository from being imported.
		"$handover_python" -P -m handover "$@" && return
		handover_status=$?
		# That was a refusal, unless this Python no longer has handover.
		"$handover_python" -P -c 'import handover' 2>/dev/null && return "$handover_status"
	fi
	if command -v handover >/dev/null; then
		handover "$@"
	else
		echo "handover is not installed, so its hook was skipped" >&2
	fi
}
# `handover doctor` asks this. It fails, so that it is no way around the check.
if [ -n "${HANDOVER_PROBE-}" ]; then
	handover_run hook ping >"$HANDOVER_PROBE"
	exit 1
fi
