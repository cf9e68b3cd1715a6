"""Whether udev will let this user open a radio. It reads the rules, and touches no radio."""

import grp
import os
import re
from pathlib import Path
from typing import NamedTuple

# A file hides one of the same name in a later folder.
RULE_FOLDERS = [
    Path(f"/{top}/udev/rules.d") for top in ("etc", "run", "usr/local/lib", "usr/lib", "lib")
]
_REPLUG = "then plug the radio in again"


class Access(NamedTuple):
    granted: bool
    detail: str
    fix: str


def pluto_access() -> Access:
    return _access(r"iio_info|0456.*b673", "libiio0 and libiio-utils")


def hackrf_access() -> Access:
    return _access(r"1d50.*6089", "hackrf")


def _access(names_the_radio: str, packages: str) -> Access:
    install = f"install {packages}, {_REPLUG}"
    files = {f.name: f for folder in reversed(RULE_FOLDERS) for f in folder.glob("*.rules")}
    found = [
        _judge(line, path, install)
        for path in files.values()
        if path.is_file() and os.access(path, os.R_OK)
        for line in path.read_text(errors="replace").splitlines()
        if re.search(names_the_radio, line, re.IGNORECASE)
        and re.match(r"[^#]*(MODE|GROUP|uaccess)", line)
    ]
    none = Access(False, "no udev rule names it, so it opens only for root", install)
    return max(found, key=lambda access: access.granted, default=none)


def _judge(rule: str, path: Path, install: str) -> Access:
    for program in re.findall(r"/[\w/.-]+/iio_info", rule):
        if not os.access(program, os.X_OK):
            return Access(False, f"{path} runs {program}, which is missing", install)
    group = re.search(r'GROUP:?="([^"]+)"', rule)
    if group and not re.search(r'MODE:?="0?66[67]"|uaccess', rule) and not _is_member(group[1]):
        join = f"sudo usermod -aG {group[1]} $USER, then log in again"
        return Access(False, f"{path} admits only group {group[1]}", join)
    return Access(True, f"{path} admits you", "plug it in again, so that udev applies its rule")


def _is_member(name: str) -> bool:
    try:
        return os.geteuid() == 0 or grp.getgrnam(name).gr_gid in (os.getegid(), *os.getgroups())
    except KeyError:
        return False
