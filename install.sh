#!/bin/sh
# Installs or upgrades Debrief. All of it is one block, so a copy that is truncated is a syntax error and runs nothing.
{
  set -eu

  # Packaging sets this to the releases URL of the repository that publishes the script.
  published=''

  print_usage() {
    echo "Usage: install.sh [--version VERSION] [--bin-dir DIR] [--base-url URL]

  --version   the release to install (default: latest)
  --bin-dir   the installation directory (default: ~/.local/bin)
  --base-url  the directory that contains a release's files, as a URL or a path"
  }

  fail() {
    # Print only the first line, because a tool's error message can have several.
    printf '%s\n' "$1" | { read -r line && printf 'install.sh: %s\n' "$line" >&2; }
    exit "${2:-1}"
  }

  has_command() { command -v "$1" >/dev/null; }

  quote_argument() {
    case $1 in
      *[!A-Za-z0-9_./-]*) printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")" ;;
      *) printf %s "$1" ;;
    esac
  }

  parse_options() {
    version=latest bin='' base=''
    while [ $# -gt 0 ]; do
      case $1 in
        -h | --help) print_usage && exit ;;
        --*=*) option=${1%%=*} value=${1#*=} ;;
        *) option=$1 value=${2:-} && [ $# -gt 1 ] && shift ;;
      esac
      shift
      case $option in
        --version) version=${value#v} ;;
        --bin-dir) bin=$value ;;
        --base-url) base=${value%/} ;;
        *) fail "Unknown option $option; see --help" 2 ;;
      esac
      case $value in '' | --*) fail "$option needs a value" 2 ;; esac
    done

    # No shell expands the tilde in --bin-dir=~/bin.
    case ${bin:=\~/.local/bin} in
      \~ | \~/*)
        [ -n "${HOME:-}" ] || fail "HOME is not set; pass --bin-dir with a full path"
        bin=$HOME${bin#?}
        ;;
      /*) ;;
      *) bin=$PWD/${bin#./} ;;
    esac
    bin=${bin%/}

    [ -z "$base" ] || return 0
    releases=${DEBRIEF_RELEASES:-$published}
    [ -n "$releases" ] || fail "This copy of the script belongs to no published release; pass --base-url" 2
    if [ "$version" = latest ]; then base=$releases/latest/download; else base=$releases/download/v$version; fi
  }

  detect_platform() {
    system=$(uname -s) machine=$(uname -m)
    case $system/$machine in
      Linux/x86_64 | Linux/amd64) platform=linux-x86_64 ;;
      Linux/aarch64 | Linux/arm64) platform=linux-aarch64 ;;
      Darwin/arm64) platform=darwin-aarch64 ;;
      Darwin/x86_64) platform=darwin-x86_64 ;;
      MINGW* | MSYS* | CYGWIN*) fail "On Windows, run install.ps1 in PowerShell" ;;
      *) fail "There is no build for $system on $machine, only for Linux and macOS on x64 and arm64, and Windows" ;;
    esac
    # Under Rosetta, uname names the emulated processor.
    if [ "$system" = Darwin ] && [ "$(PATH=$PATH:/usr/sbin sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then
      platform=darwin-aarch64
    fi
    case $(ldd --version 2>&1) in
      musl*) fail "There is no build for Linux with musl, such as Alpine; the binary needs glibc" ;;
    esac
  }

  fetch_file() {
    case $base in
      http://* | https://*)
        if has_command curl; then
          curl -fsSL --connect-timeout 60 --speed-time 60 -o "$temp_dir/$1" "$base/$1"
        elif has_command wget; then
          # No timeout: some builds of busybox crash on -T.
          wget -q -t 1 -O "$temp_dir/$1" "$base/$1"
        else
          echo "neither curl nor wget is on PATH" && false
        fi
        ;;
      *) cp -- "${base#file://}/$1" "$temp_dir/$1" ;;
    esac
  }

  download_file() {
    output=$(fetch_file "$1" 2>&1) || fail "Cannot download $base/$1${output:+: $output}"
  }

  unpack_verified() {
    archive=debrief-$platform.tar.gz
    download_file SHA256SUMS
    expected=$(sed -n "s/^\([0-9a-f]\{64\}\)  $archive\$/\1/p" "$temp_dir/SHA256SUMS")
    [ -n "$expected" ] || fail "$base/SHA256SUMS lists no $archive"
    download_file "$archive"
    actual=$(if has_command sha256sum; then sha256sum; else shasum -a 256; fi <"$temp_dir/$archive")
    [ "${actual%% *}" = "$expected" ] || fail "The checksum of $archive is wrong, so the download is damaged; try again"
    # Extract through stdout, so that the current user owns the file, not the user in the archive.
    output=$({ tar -xzOf - debrief <"$temp_dir/$archive" >"$temp_dir/debrief" && chmod 755 "$temp_dir/debrief"; } 2>&1) ||
      fail "Cannot unpack $archive: $output"
  }

  verify_binary() {
    # `&& :` keeps the subshell alive, so that its message about a crash is captured too.
    output=$(exec 2>&1 && "$temp_dir/debrief" --version </dev/null && :) ||
      fail "The new binary does not run here${output:+: $output}"
    case $version:$output in
      latest:"debrief "* | *:"debrief $version "*) ;;
      *) fail "Cannot verify the new binary: expected Debrief $version, got $output" ;;
    esac
  }

  print_next_steps() {
    printf 'Installed %s at %s\n' "$output" "$bin/debrief"
    found=$(command -v debrief) || :
    program=$(quote_argument "$bin/debrief")
    case $found in
      "$bin/debrief") program=debrief ;;
      '') printf 'To put it on PATH, add to your shell profile: export PATH=%s:"%s"\n' "$(quote_argument "$bin")" "\$PATH" ;;
      *) printf 'Note: %s comes first on PATH.\n' "$found" ;;
    esac
    printf 'Next, in a project that does not have its hooks yet, run: %s init\n' "$program"
  }

  for tool in sed uname mkdir mktemp tar gzip chmod mv rm; do
    has_command "$tool" || fail "Cannot install without $tool on PATH"
  done
  parse_options "$@"
  has_command sha256sum || has_command shasum || fail "Cannot verify a download without sha256sum or shasum on PATH"
  detect_platform

  [ ! -d "$bin/debrief" ] || fail "Cannot install over $bin/debrief: it is a directory"
  # In the target directory, so that the last step is an atomic rename, which running hooks survive; /tmp may be noexec.
  temp_dir=$({ mkdir -p "$bin" && mktemp -d "$bin/.debrief-install.XXXXXX"; } 2>/dev/null) ||
    fail "Cannot write to $bin; choose another directory with --bin-dir"
  trap 'rm -rf "$temp_dir"' EXIT
  trap 'exit 1' HUP INT TERM

  unpack_verified
  verify_binary
  move_error=$(mv -f "$temp_dir/debrief" "$bin/debrief" 2>&1) || fail "Cannot replace $bin/debrief: $move_error"
  print_next_steps
}
