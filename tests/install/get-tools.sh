#!/bin/sh
# Installs the real hook managers, linters and PowerShell for the tests marked `managers`.
# Needs npm, and micromamba or else Go and pwsh. PYTHON names the interpreter to use.
set -eu

tools="$(cd "$(dirname "$0")/../.." && pwd)/.cache/managers"
mkdir -p "$tools"
echo "*" >"$tools/.gitignore"

if [ ! -x "$tools/python/bin/pre-commit" ]; then
	"${PYTHON:-python3}" -m venv "$tools/python"
	"$tools/python/bin/pip" install --quiet pre-commit==4.7.0
fi

if [ ! -x "$tools/node/node_modules/.bin/lefthook" ]; then
	# Lefthook's install script would put hooks into this checkout.
	npm install --silent --ignore-scripts --prefix "$tools/node" husky@9.1.7 lefthook@2.3.3
fi

if [ ! -x "$tools/powershell/bin/pwsh" ]; then
	if command -v pwsh >/dev/null; then
		mkdir -p "$tools/powershell/bin"
		# No link, because some builds look for their files beside the name that started them.
		printf '#!/bin/sh\nexec "%s" "$@"\n' "$(command -v pwsh)" >"$tools/powershell/bin/pwsh"
		chmod +x "$tools/powershell/bin/pwsh"
	else
		micromamba create --quiet --yes --prefix "$tools/powershell" --channel conda-forge powershell
	fi
fi

if [ ! -x "$tools/lint/bin/actionlint" ]; then
	if command -v micromamba >/dev/null; then
		micromamba create --quiet --yes --prefix "$tools/lint" --channel conda-forge \
			actionlint=1.7.12 shellcheck
	elif command -v go >/dev/null; then
		GOBIN="$tools/lint/bin" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
	else
		echo "Installing actionlint needs micromamba or Go." >&2
		exit 1
	fi
fi
