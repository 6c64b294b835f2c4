package sandbox

import (
	"fmt"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
)

// VolumeDir returns the directory on this machine that holds the data of a volume from the default StorageClass.
func (s *Sandbox) VolumeDir(volume *corev1.PersistentVolume) (string, error) {
	// Callers empty this directory, so it must be one that the sandbox made.
	source := volume.Spec.HostPath
	if source == nil || filepath.Dir(filepath.Clean(source.Path)) != s.path("volumes") {
		return "", fmt.Errorf("volume %s was not provisioned by sandbox %s", volume.Name, s.Name)
	}
	if _, err := os.Stat(source.Path); err != nil {
		return "", fmt.Errorf("finding the data of volume %s: %w", volume.Name, err)
	}
	return source.Path, nil
}
