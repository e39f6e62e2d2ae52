# shellcheck shell=bash disable=SC2034
# Installs tools under target/ci. The other scripts read this in the project's folder.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
tools=$CARGO_TARGET_DIR/ci

rust_version() { rustc --version | cut -d' ' -f2; }

# Usage: require_packages DEBIAN_PACKAGE...
require_packages() {
  mkdir -p "$tools"
  # Jobs in the background take turns. The check waits too, since it accepts a half-installed package.
  {
    flock 9
    if ! dpkg -s "$@" >/dev/null 2>&1; then
      apt-get update -qq >&2
      # The compiler and the linker may be in use, so they are not upgraded.
      DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends --no-upgrade "$@" >/dev/null 9>&-
    fi
  } 9>"$tools/apt.lock"
}

# Usage: require_conda_environment FOLDER CONDA_FORGE_PACKAGE...
require_conda_environment() {
  # An install that was stopped leaves a folder without this file.
  if [ ! -f "$1/.complete" ]; then
    rm -rf "$1"
    # A build in the background may want a package at the same time.
    mkdir -p "$tools"
    flock "$tools" micromamba create --quiet --yes -p "$1" -c conda-forge "${@:2}" >&2 || return
    touch "$1/.complete"
  fi
}

# Usage: require_conda FOLDER CONDA_FORGE_PACKAGE...   Their dependencies are not installed.
require_conda() { require_conda_environment "$1" --no-deps "${@:2}"; }

# Prints the root folder of a Linux system with glibc 2.17, to link against and to run in.
old_linux() {
  local folder=$tools/glibc-2.17
  local sysroot=$folder/x86_64-conda-linux-gnu/sysroot
  require_conda "$folder" sysroot_linux-64=2.17 kernel-headers_linux-64=3.10 libgcc=14 || return
  # This machine's own libgcc_s needs a newer glibc.
  cp "$folder/lib/libgcc_s.so.1" "$sysroot/usr/lib64/libgcc_s.so" || return
  cp "$folder/lib/libgcc_s.so.1" "$sysroot/usr/lib64/libgcc_s.so.1" || return
  echo "$sysroot"
}
