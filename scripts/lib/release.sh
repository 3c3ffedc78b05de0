# shellcheck shell=bash
# What the packages have in common.

# The release's version, such as 1.0.0. The extension's is its first two parts.
release_version() { sed -n 's/^ *"version": "\(.*\)",$/\1/p' META.json | head -n 1; }
