# shellcheck shell=bash

# Installs those of the named Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so install the equivalents of these yourself: $*" >&2
    return
  fi
  local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
  for package; do
    [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  if [ ${#missing[@]} -gt 0 ]; then
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    # An unrelated source that can't be reached must not stop the install.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}"
  fi
}
