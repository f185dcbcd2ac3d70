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
for nvm in "${NVM_DIR:-$HOME/.nvm}" "${XDG_CONFIG_HOME:-$HOME/.config}/nvm"; do
  add_versions "$nvm/versions/node" bin
done
for fnm in "${FNM_DIR:-$data/fnm}" "$HOME/.fnm" "$HOME/Library/Application Support/fnm"; do
  add_versions "$fnm/node-versions" installation/bin
done
add_versions "${ASDF_DATA_DIR:-$HOME/.asdf}/installs/nodejs" bin
add_versions "${MISE_DATA_DIR:-$data/mise}/installs/node" bin

# Prints the first folder on PATH whose Node.js is new enough.
node_folder() (
  set -f
  IFS=:
  for folder in $PATH; do
    case $("$folder/node" --version 2>/dev/null) in
      v20.19.* | v20.[2-9][0-9].* | v2[1-9].* | v[3-9][0-9].*) echo "$folder" && break ;;
    esac
  done
)

if [ ! -x "${DART_BUILD_NODE:-}" ]; then
  folder=$(node_folder)
  if [ -z "$folder" ]; then
    echo "error: This app is built with dart-build, which needs Node.js 20.19 or later. Set the build setting DART_BUILD_NODE to its path." >&2
    exit 1
  fi
  # PATH keeps its order if it can, so that Flutter's step still gets the system's own tools.
  [ "$(command -v node)" = "$folder/node" ] || PATH=$first$folder:$PATH
fi
if ! command -v "$1" >/dev/null; then
  echo "error: This app is built with dart-build, which is neither in node_modules nor on PATH." >&2
  exit 1
fi
export PATH
exec "$@"
