# shellcheck shell=bash
# Installs the clients and linters that the tests use under build/tools/. Source packages.sh first.

require_command() {
  command -v "$1" >/dev/null || require_packages "$2"
}

# Usage: rebuild_if_changed BUILDER TARGET SOURCE...
# Runs `BUILDER TARGET` unless TARGET was made here by the same builder from the same files.
rebuild_if_changed() {
  local builder=$1 target=$2 fingerprint
  fingerprint=$({ echo "$target" && declare -f "$builder" && cat "${@:3}"; } | sha256sum)
  [[ -e $target && $(cat "$target.stamp" 2>/dev/null) == "$fingerprint" ]] && return
  echo "Preparing $target" >&2
  rm -rf "$target" "$target.stamp"
  "$builder" "$target" >&2 || fail "could not prepare $target"
  echo "$fingerprint" >"$target.stamp"
}

make_venv() {
  python3 -c 'import ensurepip' 2>/dev/null || require_packages python3-venv
  python3 -m venv "$1" &&
    "$1/bin/pip" install --quiet --disable-pip-version-check --requirement tests/requirements.txt
}

fetch_kafka_jars() {
  require_command mvn maven
  mvn --batch-mode --quiet --file tests/clients/java/pom.xml \
    dependency:copy-dependencies -DoutputDirectory="$1"
}

compile_java_client() {
  require_command javac default-jdk-headless
  javac --release 17 -Xlint:all -Werror -proc:none -encoding UTF-8 \
    -classpath "$(dirname "$1")/jars/*" -d "$1" tests/clients/java/src/*.java
}

build_go_client() {
  require_command go golang-go
  (cd tests/clients/go && go build -buildvcs=false -o "$1" .) && return
  echo "The franz-go client needs at least the Go release in tests/clients/go/go.mod."
  return 1
}

compile_java_member() {
  javac --release 17 -Xlint:all -Werror -proc:none -encoding UTF-8 \
    -classpath "$(dirname "$1")/jars/*" -d "$1" tests/clients/members/java/Member.java
}

build_spring_member() {
  local source=tests/clients/members/spring
  require_command mvn maven
  mvn --batch-mode --quiet --file "$source/pom.xml" \
    dependency:copy-dependencies -DoutputDirectory="$1/jars" &&
    javac --release 17 -Xlint:all -Werror -proc:none -encoding UTF-8 \
      -classpath "$1/jars/*" -d "$1/classes" "$source/Member.java" &&
    cp "$source"/{application.yml,logback.xml} "$1/classes"
}

build_go_members() {
  (cd tests/clients/members/go && go build -buildvcs=false -o "$1/" ./franz-go ./sarama)
}

build_load_generator() {
  (cd bench/load && go build -buildvcs=false -o "$1" .)
}

install_kafkajs_member() {
  require_command npm npm
  mkdir "$1" && cp tests/clients/members/kafkajs/{*.json,member.js} "$1" &&
    (cd "$1" && npm ci --silent --ignore-scripts --no-audit --no-fund --no-update-notifier)
}

install_console_linters() {
  require_command npm npm
  mkdir "$1" && cp console/package{,-lock}.json "$1" &&
    (cd "$1" && npm ci --silent --ignore-scripts --no-audit --no-fund --no-update-notifier)
}

# Installing Debian's package would also start a Prometheus server.
unpack_promtool() {
  apt-cache show prometheus &>/dev/null || as_root apt-get -qq update
  mkdir "$1" && (cd "$1" && apt-get -qq download prometheus && dpkg-deb --extract ./*.deb . && rm ./*.deb)
}

install_test_tools() (
  cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit
  local tools=$PWD/build/tools java=tests/clients/java members=tests/clients/members
  mkdir -p "$tools"
  require_command kcat kcat
  require_command openssl openssl
  require_command java default-jdk-headless
  require_command node nodejs
  require_command chromium chromium
  require_command setpriv util-linux
  require_command unshare util-linux
  require_command mount mount
  require_command cc gcc
  require_packages dpkg-dev file groff-base python3-yaml zsh
  # Debian keeps these two outside an ordinary user's path.
  PATH=$PATH:/usr/sbin require_command ip iproute2
  PATH=$PATH:/usr/sbin require_command nft nftables
  rebuild_if_changed make_venv "$tools/venv" tests/requirements.txt
  rebuild_if_changed unpack_promtool "$tools/prometheus" /etc/os-release
  rebuild_if_changed fetch_kafka_jars "$tools/jars" "$java/pom.xml"
  rebuild_if_changed compile_java_client "$tools/classes" "$java/pom.xml" "$java"/src/*.java
  rebuild_if_changed build_go_client "$tools/franz-go-client" tests/clients/go/{go.mod,go.sum,*.go}
  rebuild_if_changed compile_java_member "$tools/java-member" "$java/pom.xml" "$members"/java/*
  rebuild_if_changed build_spring_member "$tools/spring-member" "$members"/spring/*.*
  rebuild_if_changed build_go_members "$tools/go-members" "$members"/go/{go.mod,go.sum,*/*.go}
  rebuild_if_changed build_load_generator "$tools/load" bench/load/{go.mod,go.sum,*.go}
  rebuild_if_changed install_kafkajs_member "$tools/kafkajs-member" "$members"/kafkajs/*.js*
  rebuild_if_changed install_console_linters "$tools/console" console/package{,-lock}.json
)
