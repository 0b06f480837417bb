# shellcheck shell=bash
# Installs Debian packages, or says exactly which ones are missing and how to get them.

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

as_root() {
  if [[ $EUID -eq 0 ]]; then
    "$@"
  elif [[ -t 0 ]]; then
    sudo "$@"
  else
    sudo --non-interactive "$@"
  fi
}

require_packages() {
  if ! command -v dpkg-query >/dev/null; then
    printf 'note: no dpkg here, so install the equivalents of these yourself: %s\n' "$*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}" >&2
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  # One unreachable source fails the update, though the packages may come from another.
  as_root "${apt[@]}" update >&2 || true
  as_root "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null ||
    fail "could not install ${missing[*]}. As root, run: apt-get install ${missing[*]}"
}
