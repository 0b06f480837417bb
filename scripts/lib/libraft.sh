# shellcheck shell=bash
# Unpacks cowsql/raft 0.22 under the build folder. Debian 12's own 0.15 lets state machines diverge,
# so there it comes from backports, through a private source list that leaves the machine's alone.

libraft_advice="Install cowsql/raft 0.22.1 or a later 0.22 with its static library (libraft-dev in \
Debian 13 or bookworm-backports, or built from its source) and set RAFT_ROOT to its prefix."

debian_mirror() {
  # shellcheck disable=SC2016 # These are apt's placeholders, not the shell's.
  apt-get indextargets --format '$(REPO_URI) $(RELEASE)' | awk '$2 == "bookworm" { print $1; exit }'
}

download_libraft() {
  local scratch=$1 options=() mirror
  [[ -n $(apt-get indextargets) ]] || as_root apt-get -qq update
  mirror=$(debian_mirror)
  if [[ -n $mirror ]]; then
    mkdir -p "$scratch/lists/partial" "$scratch/cache"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror" \
      "bookworm-backports main" >"$scratch/sources.list"
    options=(-o "Dir::Etc::SourceList=$scratch/sources.list" -o Dir::Etc::SourceParts=/dev/null
      -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch/cache"
      -o "APT::Sandbox::User=$(id -un)")
    apt-get -qq "${options[@]}" update || return
  fi
  (cd "$scratch" && apt-get -qq "${options[@]}" download libraft-dev)
}

require_libraft() {
  local prefix=$1 scratch=$1.download
  [[ -n ${RAFT_ROOT:-} || -f $prefix/usr/include/raft.h ]] && return
  command -v apt-get >/dev/null || fail "cowsql/raft is missing. $libraft_advice"
  echo "Fetching cowsql/raft" >&2
  rm -rf "$scratch"
  mkdir -p "$scratch"
  download_libraft "$scratch" || fail "could not download libraft-dev. $libraft_advice"
  dpkg -x "$scratch"/libraft-dev_*.deb "$prefix"
  rm -rf "$scratch"
}
