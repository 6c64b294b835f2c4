# Static binaries need no base image, and one setting lets every build share Go's cache.
export CGO_ENABLED := 0

SANDBOX ?= test
GENERATED := api/v1alpha1/zz_generated.deepcopy.go config/crd/bases config/rbac/role.yaml

.PHONY: build demo test unit stories e2e soak lint generate tools bin/capn bin/sandbox

build: bin/capn bin/sandbox

bin/capn:
	go build -o $@ .

bin/sandbox:
	go -C e2e build -o ../$@ ./cmd/sandbox

bin/controller-gen: e2e/tools/codegen/go.mod
	go -C e2e/tools/codegen build -o $(CURDIR)/$@ sigs.k8s.io/controller-tools/cmd/controller-gen

bin/golangci-lint: e2e/tools/lint/go.mod
	go -C e2e/tools/lint build -o $(CURDIR)/$@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

tools: bin/sandbox
	bin/sandbox tools

generate: bin/controller-gen
	bin/controller-gen object crd rbac:roleName=capn-manager paths='{./api/...,./controllers/...}' \
		output:crd:dir=config/crd/bases output:rbac:dir=config/rbac
