#!/usr/bin/env bash
# Builds the real Dockerfile with podman and runs tests/image/checks.py against it. Arguments go to pytest.
# It needs no Docker engine and no image registry: the base is a stand-in, made from Debian's packages.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh

PYTHON=${VENV:-$PWD/.venv}/bin/python
[ -x "$PYTHON" ] || { echo "error: there is no $PYTHON. Run 'make setup' first." >&2; exit 2; }
KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg
need_packages podman runc mmdebstrap ip:iproute2 "$KEYRING:debian-archive-keyring"
need_workflow_tools
[ "$(id -u)" = 0 ] || { as_root scripts/check_image.sh "$@"; exit; }

export IMAGE_CACHE=$CACHE/image
export CONTAINERS_CONF=$IMAGE_CACHE/containers.conf CONTAINERS_STORAGE_CONF=$IMAGE_CACHE/storage.conf
export CONTAINERS_REGISTRIES_CONF=$IMAGE_CACHE/registries.conf
STAND_IN=localhost/stand-in
IMAGE=act-dockeraction:latest # the name under which act looks for the image of `uses: ./`

# Docker's capabilities and seccomp profile. Under podman's own, namespaces work that fail on a runner.
configure_podman() {
  mkdir -p "$IMAGE_CACHE"
  cat >"$CONTAINERS_CONF" <<END
[containers]
netns = "host"
seccomp_profile = "$IMAGE_CACHE/docker-seccomp.json"
default_capabilities = ["AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD",
  "NET_BIND_SERVICE", "NET_RAW", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"]
default_sysctls = []
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
exit_command_delay = 5
pull_policy = "never"
tmp_dir = "$IMAGE_CACHE/run/libpod"
[network]
network_config_dir = "$IMAGE_CACHE/network"
END
  printf '[storage]\ndriver = "overlay"\ngraphroot = "%s/store"\nrunroot = "%s/run/store"\n' \
    "$IMAGE_CACHE" "$IMAGE_CACHE" >"$CONTAINERS_STORAGE_CONF"
  echo 'unqualified-search-registries = []' >"$CONTAINERS_REGISTRIES_CONF"
}

# Python and nothing else, so that a Dockerfile that forgets a package fails here too. It trusts what this machine
# trusts, which a build behind a proxy needs. Docker's seccomp profile comes from Debian's package of its source.
# shellcheck disable=SC2016
make_stand_in() {
  local scratch certificates=/usr/local/share/host-certificates.pem
  scratch=$(mktemp -d "$IMAGE_CACHE/base.XXXXXX")
  mmdebstrap --quiet --variant=apt --keyring="$KEYRING" \
    --include=python3,python3-pip,python3-venv,python-is-python3,ca-certificates \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
    --customize-hook='rm "$1"/usr/lib/python3*/EXTERNALLY-MANAGED' \
    --customize-hook="upload /etc/ssl/certs/ca-certificates.crt $certificates" \
    --customize-hook="cd '$scratch' && APT_CONFIG=\$MMDEBSTRAP_APT_CONFIG apt-get -qq download golang-github-docker-docker-dev" \
    trixie "$scratch/base.tar"
  dpkg-deb --fsys-tarfile "$scratch"/*.deb |
    tar -xO --wildcards '*/docker/profiles/seccomp/default.json' >"$IMAGE_CACHE/docker-seccomp.json"
  podman import -q -c 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
    -c "ENV PIP_CERT=$certificates" -c "ENV NODE_EXTRA_CA_CERTS=$certificates" "$scratch/base.tar" "$STAND_IN" >/dev/null
  rm -r "$scratch"
}

configure_podman
podman image exists "$STAND_IN" || make_stand_in
podman build -q --format docker --pull=never --network=host --build-arg "BASE=$STAND_IN" -t "$IMAGE" . >/dev/null
podman image prune -f >/dev/null
podman image inspect --format '{{index .RepoTags 0}}: {{.Size}} bytes' "$STAND_IN" "$IMAGE"

# act opens a socket towards a public address at every start, so everything runs where there is only loopback.
PYTHONDONTWRITEBYTECODE=1 unshare --net sh -c 'ip link set lo up && exec "$@"' sh \
  "$PYTHON" -m pytest -p no:cacheprovider -rP --show-capture=stdout tests/image/checks.py "$@"
