#!/bin/sh
# The page's tests need Chromium: the one on PATH, else Debian's where that needs no password, else Playwright's.
set -eu
command -v chromium >/dev/null && exit 0
if [ "$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core
else
    "$1" -m playwright install chromium
fi
