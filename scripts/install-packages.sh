#!/bin/bash
# Installs Debian packages, as root, without starting or enabling the services among them:
# the tests start their own sshd and Slurm, inside network namespaces.
set -euo pipefail

policy=/usr/sbin/policy-rc.d
preset=/run/systemd/system-preset/00-zmr.preset
temporary=("$preset")
trap 'rm -f "${temporary[@]}"' EXIT

install -Dm 644 <(echo 'disable *') "$preset"
if [[ ! -e $policy ]]; then
    temporary+=("$policy")
    install -m 755 <(printf '#!/bin/sh\nexit 101\n') "$policy"
fi

# One broken source need not matter; if it does, the installation says so.
apt-get update || true
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    -o DPkg::Lock::Timeout=300 "$@"
