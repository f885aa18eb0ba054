#!/bin/sh
# Installs handover outside the checkout, from its wheel and from a git URL, and plays the tutorial
# with each. The argument is a Python that has `build`.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

play() {
	if ! PATH="$scratch/venv/bin:$PATH" python "$checkout/demo/play.py" >"$scratch/log" 2>&1; then
		cat "$scratch/log"
		exit 1
	fi
	echo "The loop runs when installed from $1."
}

"$1" -m build --outdir "$scratch/dist" "$checkout" >/dev/null
"$1" -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet "$scratch"/dist/*.whl
play "the wheel"

"$scratch/venv/bin/pip" uninstall --quiet --yes handover-ledger
"$scratch/venv/bin/pip" install --quiet "git+file://$checkout"
play "a git URL"
