package sandbox

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

const (
	// ProviderImage is the image that the provider's manifests name.
	ProviderImage = "capn.local/capn:" + providerVersion

	providerVersion = "v0.1.0"
)

var providerManager = client.ObjectKey{Namespace: "capn-system", Name: "capn-manager"}

// ensureProvider makes the sandbox run the provider as it is in the working tree.
func (s *Sandbox) ensureProvider(ctx context.Context, c client.Client, cache *tools.Cache) error {
	cache.Log.Print("building the provider")
	program := s.path("capn")
	if err := cache.BuildProvider(ctx, program); err != nil {
		return err
	}
	components, err := s.publishProvider(ctx, cache.Repository)
	if err != nil {
		return fmt.Errorf("publishing the provider for clusterctl: %w", err)
	}
	binary, err := os.ReadFile(program)
	if err != nil {
		return fmt.Errorf("reading the provider: %w", err)
	}

	if digest := fmt.Sprintf("%x-%x", sha256.Sum256(binary), sha256.Sum256(components)); digest != s.ProviderDigest {
		if err := s.importProvider(ctx, program); err != nil {
			return err
		}
		if s.ProviderDigest == "" {
			cache.Log.Print("installing Cluster API and the provider with `clusterctl init`")
			err = s.clusterctlInit(ctx, c)
		} else {
			cache.Log.Print("updating the provider")
			err = s.updateProvider(ctx)
		}
		if err != nil {
			return err
		}
		s.ProviderDigest = digest
		if err := s.save(); err != nil {
			return err
		}
	}
	return s.waitForDeployment(ctx, c, providerManager)
}

// publishProvider writes the files of a release to the repository that clusterctl reads, and returns the components.
func (s *Sandbox) publishProvider(ctx context.Context, repository string) ([]byte, error) {
	components, err := tools.Output(exec.CommandContext(ctx, s.path("bin", "kubectl"), "kustomize", filepath.Join(repository, "config", "default")))
	if err != nil {
		return nil, err
	}
	release := s.path("repository", "infrastructure-nested", providerVersion)
	if err := os.RemoveAll(release); err != nil {
		return nil, err
	}
	flavors, err := filepath.Glob(filepath.Join(repository, "templates", "*.yaml"))
	if err != nil {
		return nil, err
	}
	for _, file := range append(flavors, filepath.Join(repository, "metadata.yaml")) {
		if err := copyFile(file, filepath.Join(release, filepath.Base(file))); err != nil {
			return nil, err
		}
	}
	return components, writeFile(filepath.Join(release, "infrastructure-components.yaml"), components)
}

func (s *Sandbox) importProvider(ctx context.Context, program string) error {
	archive := s.path("capn.tar")
	if err := managerImage(ProviderImage, "/capn", program).Write(archive); err != nil {
		return err
	}
	return s.importImages(ctx, archive)
}

func (s *Sandbox) updateProvider(ctx context.Context) error {
	// clusterctl does not install the same version twice, but it still supplies its labels and variables.
	components, err := tools.Output(s.command(ctx, "clusterctl", "generate", "provider", "--infrastructure", "nested"))
	if err != nil {
		return err
	}
	apply := s.command(ctx, "kubectl", "apply", "--server-side", "--force-conflicts", "--filename=-")
	apply.Stdin = bytes.NewReader(components)
	if err := tools.Run(apply); err != nil {
		return err
	}
	return tools.Run(s.command(ctx, "kubectl", "-n", providerManager.Namespace, "rollout", "restart", "deployment", providerManager.Name))
}
