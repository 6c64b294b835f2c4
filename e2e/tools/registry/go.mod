module tools/registry

go 1.26.3

require github.com/google/go-containerregistry v0.20.7
