name: Install Debrief
description: Downloads a release of Debrief, verifies its checksum and puts it on PATH.

inputs:
  version:
    description: The release to install.
    default: latest
  base-url:
    description: The URL or path of the directory that contains the release files, instead of this repository's releases.

runs:
  using: composite
  steps:
    - shell: bash
      env:
        VERSION: ${{ inputs.version }}
        BASE_URL: ${{ inputs.base-url }}
        DEBRIEF_RELEASES: ${{ github.server_url }}/${{ github.action_repository || github.repository }}/releases
      run: |
        root="$GITHUB_ACTION_PATH/../../.." bin="$RUNNER_TEMP/debrief"
        if [ "$RUNNER_OS" = Windows ]; then
          pwsh -NoProfile -File "$root/install.ps1" -Version "$VERSION" -BinDir "$bin" ${BASE_URL:+-BaseUrl "$BASE_URL"}
        else
          sh "$root/install.sh" --version "$VERSION" --bin-dir "$bin" ${BASE_URL:+--base-url "$BASE_URL"}
        fi
        echo "$bin" >>"$GITHUB_PATH"
