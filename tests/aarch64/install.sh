#!/usr/bin/env bash
# Installs itbref for Debian's AArch64 Python, all inside the folder given. FOLDER/python then runs
# that Python under qemu. This needs no root, and leaves the machine's own packages alone.
set -euo pipefail
mkdir -p "$1"
folder=$(realpath "$1")
root=$folder/root
cd "$(dirname "$0")/../.."

# apt takes the machine's sources, but a state of its own: that of an empty arm64 system.
if [[ ! -d $root ]]; then
    state=$folder/apt
    mkdir -p "$state"/{lists,archives}/partial
    touch "$state/status"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state")
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends python3 libpython3-dev
    for package in "$state"/archives/*.deb; do
        dpkg-deb --extract "$package" "$state/unpacked"
    done
    [[ -e $state/unpacked/lib ]] || ln -s usr/lib "$state/unpacked/lib"
    mv "$state/unpacked" "$root"
    rm -r "$state"
fi

cat >"$folder/python" <<END
#!/bin/sh
export PYTHONPATH="$folder/site"
exec qemu-aarch64 -cpu cortex-a53 -L "$root" "$root/usr/bin/python3" -S -P "\$@"
END
chmod +x "$folder/python"

version=$("$folder/python" -c 'import sysconfig; print(sysconfig.get_python_version())')
install=(python -m pip install --quiet --target "$folder/site" --python-version "$version"
    --only-binary :all: --platform={linux,manylinux2014,manylinux_2_28,manylinux_2_34}_aarch64)

# The emulated Python runs setup.py, and calls the cross compiler as its own.
rm -rf "$folder"/{site,build}
"${install[@]}" setuptools cffi
CC=aarch64-linux-gnu-gcc CPPFLAGS="-I$root/usr/include/python$version -idirafter $root/usr/include" \
    "$folder/python" setup.py --quiet build --build-base "$folder/build" \
    bdist_wheel --dist-dir "$folder/build"
rm -r "$folder/site"
"${install[@]}" "$folder"/build/*.whl
