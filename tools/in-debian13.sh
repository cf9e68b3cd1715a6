#!/usr/bin/env bash
# Runs a command in a clone of this checkout's last commit, in a bare Debian 13 root, as a user
# with sudo. The root is made on first use, and kept. Needs root.
#   tools/in-debian13.sh FOLDER ./run demo
set -euo pipefail
checkout=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
(($# >= 2 && EUID == 0)) || { echo "usage, as root: $0 FOLDER COMMAND..." >&2 && exit 2; }
root=$(readlink -m "$1")
shift

# The mounts exist only in this call's own namespace, so deleting the folder is safe.
inside() {
    unshare --mount --pid --fork --kill-child --mount-proc="$root/proc" bash -ec '
        mount --rbind /dev "$0/dev"
        mount -t tmpfs shm "$0/dev/shm"
        mount -o ro -t sysfs sys "$0/sys"
        exec chroot "$0" "$@"' "$root" \
        env -i PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive "$@"
}

if [[ ! -f $root/.made ]]; then
    [[ -z $(ls -A "$root" 2>/dev/null) ]] || { echo "$root is not empty" >&2 && exit 2; }
    "$checkout/tools/apt-install.sh" debootstrap
    debootstrap --variant=minbase --include=ca-certificates,git,sudo trixie "$root"
    # The network as this machine sees it, with any proxy's certificate.
    cp /etc/hosts "$root/etc"
    cp -r /usr/local/share/ca-certificates "$root/usr/local/share"
    inside update-ca-certificates
    inside useradd --create-home --shell /bin/bash user
    echo 'user ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/user"
    touch "$root/.made"
fi

git -C "$checkout" bundle create -q "$root/tmp/source.bundle" HEAD
passed=()
for name in TORCH_INDEX PIP_CERT OMP_NUM_THREADS; do
    [[ ! -v $name ]] || passed+=("$name=${!name}")
done
inside sudo -u user env "${passed[@]}" bash -ec '
    git -c init.defaultBranch=main init -q ~/gr-rfprint && cd ~/gr-rfprint
    git fetch -q /tmp/source.bundle HEAD && git reset -q --hard FETCH_HEAD
    exec "$@"' bash "$@"
