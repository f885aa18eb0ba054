#!/bin/sh
# Checks that handover's dependencies resolve from wheels alone, so that nobody needs a compiler.
# The argument is uv.
set -eu
cd "$(dirname "$0")/.."

failed=0
for platform in x86_64-manylinux_2_28 aarch64-manylinux_2_28 x86_64-unknown-linux-musl \
	aarch64-apple-darwin x86_64-apple-darwin x86_64-pc-windows-msvc aarch64-pc-windows-msvc; do
	for python in 3.11 3.12 3.13 3.14 3.15; do
		if "$1" pip compile --quiet pyproject.toml --extra languages --extra mcp --only-binary :all: \
			--python-platform "$platform" --python-version "$python" >/dev/null; then
			echo "ok      Python $python on $platform"
		else
			echo "MISSING Python $python on $platform"
			failed=1
		fi
	done
done
exit "$failed"
