# For the scripts that install from conda-forge, which source it.

# Sets $conda. Without one the script ends, and that is no error if the second argument is --if-possible.
find_conda() {
  if ! conda="$(command -v micromamba || command -v mamba || command -v conda)"; then
    echo "$1 comes from conda-forge, and neither micromamba nor conda is on the PATH." >&2
    [ "${2:-}" = --if-possible ]
    exit
  fi
}
