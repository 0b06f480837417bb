# shellcheck shell=bash
# Builds `paceline` as it was at an earlier commit, once. Source packages.sh first.

# The files keep their commit's time, so a build that was interrupted carries on.
build_commit() {
  local source=$2/source
  mkdir -p "$source" && git archive "$1" | tar -x -C "$source" &&
    RAFT_ROOT=${RAFT_ROOT:-$PWD/build/deps/libraft/usr} "$source/scripts/build" release paceline &&
    mv "$source/build/release/paceline" "$2/"
}

# Usage: require_earlier_build COMMIT   Prints the program's path.
require_earlier_build() {
  local commit folder
  commit=$(git rev-parse --verify --quiet --end-of-options "$1^{commit}") ||
    fail "this clone has no commit $1; if it is shallow, run: git fetch --unshallow"
  folder=$PWD/build/earlier/$commit
  if [[ ! -x $folder/paceline ]]; then
    echo "Building commit $1" >&2
    build_commit "$commit" "$folder" >&2 || fail "could not build commit $1"
    rm -rf "$folder/source"
  fi
  echo "$folder/paceline"
}
