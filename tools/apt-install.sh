#!/usr/bin/env bash
# Installs those of the named Debian packages that are missing, and says so first.
set -euo pipefail
if ! command -v apt-get >/dev/null; then
    echo "rfprint: no apt here; assuming the equivalents of these are installed: $*"
    exit 0
fi
missing=()
for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
        missing+=("$package")
done
((${#missing[@]})) || exit 0

echo "rfprint: installing with apt: ${missing[*]}"
as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends "${missing[@]}"
