#!/bin/sh
# Installs Windows Python, with handover's wheel and its dependencies' Windows wheels, for the
# tests marked `windows`. Needs x86-64 Linux, wine, binutils and micromamba, and about 1 GB.
# BIN names a virtual environment's folder of programs, which has uv.
set -eu

checkout=$(cd "$(dirname "$0")/../.." && pwd)
tools=$checkout/.cache/windows
mkdir -p "$tools/home"

if [ ! -f "$tools/python/bcryptprimitives.dll" ]; then
	CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --prefix "$tools/python" \
		--platform win-64 --channel conda-forge python=3.12
	# Wine 8 lacks a library that pydantic-core imports. Forward its one function.
	printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' \
		>"$tools/random.def"
	ld -m i386pep --shared -e 0 -o "$tools/python/bcryptprimitives.dll" "$tools/random.def"
fi

"$BIN/uv" build --quiet --wheel --clear --out-dir "$tools/dist" "$checkout"
"$BIN/uv" pip install --quiet --python "$BIN/python" --python-version 3.12 \
	--python-platform x86_64-pc-windows-msvc --only-binary :all: \
	--target "$tools/python/Lib/site-packages" --reinstall-package handover-ledger \
	"$tools"/dist/*.whl distlib

if [ ! -d "$tools/prefix" ]; then
	env -i PATH="$PATH" HOME="$tools/home" WINEPREFIX="$tools/prefix" WINEDEBUG=-all \
		WINEDLLOVERRIDES='mscoree,mshtml=' wine winecfg -v win10
fi
