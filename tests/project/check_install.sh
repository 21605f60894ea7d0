#!/usr/bin/env bash
# Installs a build, moves the tree, and runs its command and examples built against it by CMake and by pkg-config.
# Usage: check_install.sh BUILD LIBDIR, with $CMAKE and $CC; $MPICC, $MPIEXEC and $WITH_PETSC where they apply.
set -euxo pipefail
examples=$(realpath "$(dirname "$0")/../../examples")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/moved

"$CMAKE" --install "$1" --prefix "$work/installed"
mv "$work/installed" "$prefix"
cd "$work"
ldd "$prefix/bin/rham" | grep -F "librham.so" | grep -F "$prefix/"
"$prefix/bin/rham" equilibrium Solovev --output solovev.geqdsk

run_examples() {
  "$1/project_field" | grep "^div curl A"
  if [[ ${MPICC:-} ]]; then "$MPIEXEC" -n 2 "$1/polar_parity" | grep -x "failures: 0"; fi
  if [[ ${WITH_PETSC:-} ]]; then
    "$1/poisson" solovev.geqdsk
    rm poisson.vts
  fi
}

"$CMAKE" -S "$examples" -B by-cmake -DCMAKE_PREFIX_PATH="$prefix"
"$CMAKE" --build by-cmake
run_examples by-cmake

export PKG_CONFIG_PATH=$prefix/$2/pkgconfig:${PKG_CONFIG_PATH:-}
compile() {
  local flags
  read -ra flags <<<"$(pkg-config --cflags --libs "$3")"
  "$1" "$examples/$2.c" "${flags[@]}" "-Wl,-rpath,$(pkg-config --variable=libdir rham)" -o "by-pkg-config/$2"
}
mkdir by-pkg-config
test "rham $(pkg-config --modversion rham)" = "$("$prefix/bin/rham" --version)"
compile "$CC" project_field rham
if [[ ${MPICC:-} ]]; then compile "$MPICC" polar_parity rham; fi
if [[ ${WITH_PETSC:-} ]]; then compile "$MPICC" poisson rham-petsc; fi
run_examples by-pkg-config
