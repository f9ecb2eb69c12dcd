#!/bin/sh
# Makes a repository, `app`, whose lock file has three versions.
set -e
git init --quiet --initial-branch main app
cd app
commit() {
  printf '{"packages": {"node_modules/charts": {"version": "%s", "license": "%s"}}}\n' "$2" "$3" >package-lock.json
  git add package-lock.json
  GIT_COMMITTER_DATE="$1T12:00:00Z" git -c user.name=Ada -c user.email=ada@example.com commit --quiet --message "Use charts $2"
}
commit 2025-02-03 1.4.0 MIT
commit 2025-06-16 1.5.2 MIT
commit 2025-11-24 2.0.0 BUSL-1.1
