# shellcheck shell=bash
# Set-up shared by the scripts in this folder. It reports on stderr, and leaves the working directory alone.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/scoria

build_packages=(
  ccache cmake g++ mold ninja-build pkg-config protobuf-compiler
  libabsl-dev libasio-dev libfast-float-dev libgmock-dev libgtest-dev libjemalloc-dev libprotobuf-dev librocksdb-dev
  libspdlog-dev libssl-dev libxxhash-dev
  libboost-dev libcli11-dev liblua5.1-0-dev liblzf-dev lua-bitop-dev lua-cjson-dev nlohmann-json3-dev
  libcurl4-openssl-dev libpugixml-dev libre2-dev libsimdjson-dev libsodium-dev
)

# shellcheck disable=SC2034  # For the scripts that source this.
minio_package=minio-server=2025.01.20.14.49.07

say() { echo "scoria: $*" >&2; }

# Installs those of the named Debian packages that are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian; assuming that the equivalents of these are installed: $*"
    return
  fi
  local package missing=() sudo=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  say "installing ${missing[*]}"
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

# Installs what the programs in examples/ use. Fails where there is no npm.
need_node_modules() {
  command -v npm >/dev/null || return 1
  [[ $root/examples/node_modules -nt $root/examples/package-lock.json ]] && return
  npm ci --prefix "$root/examples" --ignore-scripts --no-audit --no-fund >&2 || exit
}

# Prints the prefix that holds a conda-forge package (name=version), installing it first if need be. Fails where there
# is no conda.
conda_prefix() {
  local prefix=$cache/${1/=/-} conda
  conda=$(type -P micromamba mamba conda | head -n 1)
  [[ -n $conda ]] || return 1
  if [[ ! -e $prefix/.complete ]]; then
    say "installing $1 from conda-forge into $prefix"
    rm -rf "$prefix"
    "$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$1" >&2 || return 1
    touch "$prefix/.complete"
  fi
  echo "$prefix"
}

# Prints the prefix of the RocksDB that SCORIA_ROCKSDB selects: nothing for the system's.
rocksdb_prefix() {
  case ${SCORIA_ROCKSDB:-auto} in
    auto) conda_prefix rocksdb=11.8 || true ;;
    conda) conda_prefix rocksdb=11.8 || { say "could not get RocksDB through micromamba, mamba or conda" && false; } ;;
    system) ;;
    /*) echo "$SCORIA_ROCKSDB" ;;
    *) say "SCORIA_ROCKSDB must be auto, conda, system or an absolute path" && false ;;
  esac
}

# build PRESET TARGET...: builds the targets, and sets build_dir.
build() {
  local preset=$1 prefix
  shift
  build_dir=$root/build
  [[ $preset == release ]] || build_dir+=/$preset
  need_packages "${build_packages[@]}"
  prefix=$(rocksdb_prefix)
  say "using RocksDB from ${prefix:-the system} (SCORIA_ROCKSDB=system or conda overrides this)"
  if [[ ! -e $build_dir/build.ninja ]] || ! grep -qxF "SCORIA_ROCKSDB_PREFIX:PATH=$prefix" "$build_dir/CMakeCache.txt"; then
    cmake -S "$root" --preset "$preset" --fresh --log-level=WARNING "-DSCORIA_ROCKSDB_PREFIX:PATH=$prefix" >&2
  fi
  cmake --build "$build_dir" --parallel "$(nproc)" --target "$@" >&2
}
