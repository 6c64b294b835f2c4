name: Stories on kind

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  stories:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache-dependency-path: "**/go.sum"
      - uses: helm/kind-action@v1
        with:
          cluster_name: capn
          version: v0.31.0
          node_image: kindest/node:v1.34.3
          kubectl_version: v1.34.3
      - name: Install clusterctl
        run: |
          go -C e2e/tools/clusterapi build -o "$RUNNER_TEMP/bin/clusterctl" sigs.k8s.io/cluster-api/cmd/clusterctl
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      - name: Install Cluster API and the provider
        env:
          CLUSTER_TOPOLOGY: "true"
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          make release
          kind load image-archive bin/release/capn-amd64.tar --name capn
          install -D bin/release/clusterctl.yaml "${XDG_CONFIG_HOME:-$HOME/.config}/cluster-api/clusterctl.yaml"
          version=$(go list -m -f '{{.Version}}' sigs.k8s.io/cluster-api)
          clusterctl init --core "cluster-api:$version" --bootstrap "kubeadm:$version" --control-plane "kubeadm:$version" \
            --infrastructure nested --wait-providers
      - run: make stories-anywhere
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: failed-stories
          path: bin/artifacts
