name: Release

on: workflow_dispatch

permissions: {}

concurrency: release

env:
  REGISTRY: ghcr.io

jobs:
  version:
    name: Check the version
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    outputs:
      tag: ${{ steps.name.outputs.tag }}
      image: ${{ steps.name.outputs.image }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - id: name
        run: |
          tag=$(python3 scripts/release.py)
          printf 'tag=%s\nimage=%s\n' "$tag" "$REGISTRY/${GITHUB_REPOSITORY,,}" >>"$GITHUB_OUTPUT"

  ci:
    name: CI
    needs: version
    permissions:
      contents: read
    uses: ./.github/workflows/ci.yml

  build:
    name: Build for ${{ matrix.arch }}
    needs: [version, ci]
    strategy:
      matrix:
        include:
          - { arch: amd64, runner: ubuntu-24.04 }
          - { arch: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    permissions:
      contents: read
      packages: write # pushes the image
    env:
      IMAGE: ${{ needs.version.outputs.image }}:${{ needs.version.outputs.tag }}-${{ matrix.arch }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build
        run: docker build --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --tag "$IMAGE" .
      - name: Start it
        run: |
          echo '{}' >"$RUNNER_TEMP/event.json"
          docker run --rm -v "$RUNNER_TEMP/event.json:/event.json" -e GITHUB_EVENT_PATH=/event.json "$IMAGE"
          docker run --rm --workdir /app --entrypoint /opt/venv/bin/python "$IMAGE" -c 'import reviewer.models.provider'
      - name: Push
        run: |
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker push "$IMAGE"
        env:
          TOKEN: ${{ github.token }}

  publish:
    name: Publish
    needs: [version, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # pushes the tags
      packages: write # joins the two images under one name
    env:
      IMAGE: ${{ needs.version.outputs.image }}
      TAG: ${{ needs.version.outputs.tag }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Join the images
        run: |
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker buildx imagetools create --tag "$IMAGE:$TAG" "$IMAGE:$TAG-amd64" "$IMAGE:$TAG-arm64"
          docker logout "$REGISTRY"
        env:
          TOKEN: ${{ github.token }}
      - name: Pin the image, read without credentials as a user's runner will read it
        run: |
          if ! manifest=$(docker buildx imagetools inspect "$IMAGE:$TAG" --format '{{json .Manifest}}'); then
            echo "::error::$IMAGE can't be read without credentials. Make the package public, and run this job again."
            exit 1
          fi
          python3 scripts/release.py "$IMAGE@$(jq -r .digest <<<"$manifest")"
      - name: Push the tags
        run: |
          gh auth setup-git
          git push --atomic origin "refs/tags/$TAG" "+refs/tags/${TAG%%.*}"
        env:
          GH_TOKEN: ${{ github.token }}
