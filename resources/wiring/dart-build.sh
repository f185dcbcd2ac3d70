# Written by "dart-build init", and removed by "dart-build init --undo". Commit it.
# Runs its arguments with dart-build and Node.js on PATH. Xcode.app reads no shell profile, so it finds neither by itself.

add() { if [ -d "$1" ]; then PATH="$PATH:$1"; fi; }

# Adds the folder $2 of each version that is installed in $1, newest first.
add_versions() {
  [ -d "$1" ] || return 0
  for version in $(ls "$1" | sed 's/^v//' | sort -t . -k 1,1nr -k 2,2nr -k 3,3nr); do
    add "$1/v$version/$2"
    add "$1/$version/$2"
  done
}

first=${DART_BUILD_NODE:+$(dirname "$DART_BUILD_NODE"):}
folder=$(cd "$(dirname "$0")" && pwd)
while [ -n "$folder" ]; do
  if [ -x "$folder/node_modules/.bin/dart-build" ]; then
    first="$folder/node_modules/.bin:$first"
    break
  fi
  folder=${folder%/*}
done
PATH=$first$PATH

data=${XDG_DATA_HOME:-$HOME/.local/share}
add /opt/homebrew/bin
add /usr/local/bin
add "${VOLTA_HOME:-$HOME/.volta}/bin"
add_versions "${NVM_DIR:-$HOME/.nvm}/versions/node" bin
for fnm in "${FNM_DIR:-$data/fnm}" "$HOME/.fnm" "$HOME/Library/Application Support/fnm"; do
  add_versions "$fnm/node-versions" installation/bin
done
add_versions "${ASDF_DATA_DIR:-$HOME/.asdf}/installs/nodejs" bin
add_versions "${MISE_DATA_DIR:-$data/mise}/installs/node" bin

if ! command -v node >/dev/null; then
  echo "error: This app is built with dart-build, which needs Node.js. Set the build setting DART_BUILD_NODE to its path." >&2
  exit 1
fi
if ! command -v "$1" >/dev/null; then
  echo "error: This app is built with dart-build, which is neither in node_modules nor on PATH." >&2
  exit 1
fi
export PATH
exec "$@"
