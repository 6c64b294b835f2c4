package check

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"
)

// TrialCommand is the command that runs Trial in a pod.
const TrialCommand = "trial"

const (
	trialVolume, trialDNS, trialAPI = "volume", "dns", "api"
	volumeDir                       = "/data"
)

// Trial does one check's work inside its pod.
func Trial(ctx context.Context, name string) error {
	switch name {
	case trialVolume:
		file, err := os.Create(filepath.Join(volumeDir, "trial"))
		if err != nil {
			return err
		}
		_, err = file.WriteString(name)
		return errors.Join(err, file.Sync(), file.Close(), os.Remove(file.Name()))
	case trialDNS:
		return steadily(ctx, func(ctx context.Context) error {
			_, err := net.DefaultResolver.LookupHost(ctx, "kubernetes.default.svc")
			return err
		})
	case trialAPI:
		return steadily(ctx, func(ctx context.Context) error {
			// A mesh's sidecar accepts any connection, so only a handshake shows that a server has answered.
			dialer := &tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true}} //nolint:gosec // nothing is sent
			conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT")))
			if err != nil {
				return err
			}
			return conn.Close()
		})
	}
	return fmt.Errorf("there is no trial %q", name)
}

// steadily returns nil once try has succeeded for some seconds on end. Until a network plugin has applied its rules to a new
// pod, it may allow everything or nothing.
func steadily(ctx context.Context, try func(context.Context) error) error {
	const needed, patience = 5, 30 * time.Second
	deadline := time.Now().Add(patience)
	for successes := 0; successes < needed; time.Sleep(time.Second) {
		brief, cancel := context.WithTimeout(ctx, 3*time.Second)
		err := try(brief)
		cancel()
		if successes++; err != nil {
			if successes = 0; time.Now().After(deadline) || ctx.Err() != nil {
				return err
			}
		}
	}
	return nil
}
