package host

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// Verdict is what a probe has found out about NetworkPolicy.
type Verdict string

// The verdicts, as they are stored.
const (
	Enforced     Verdict = "Enforced"
	NotEnforced  Verdict = "NotEnforced"
	Inconclusive Verdict = "Inconclusive"
)

// ProbeResult is the outcome of a tenant's last probe. It is kept on the host namespace, where no author can write.
type ProbeResult struct {
	Verdict Verdict     `json:"verdict"`
	At      metav1.Time `json:"at"`
	// Why says what has made a probe Inconclusive.
	Why string `json:"why,omitempty"`
	// Placement is a hash of where the probe ran.
	Placement string `json:"placement"`
}

// ProbeResult returns the result that the host namespace has for the workloads' placement. Without one, the verdict is empty.
func (w Workloads) ProbeResult(hostNamespace *corev1.Namespace) ProbeResult {
	var result ProbeResult
	if json.Unmarshal([]byte(hostNamespace.Annotations[infrav1.NetworkProbeAnnotation]), &result) != nil || result.Placement != digest(w.rules.Placement) {
		return ProbeResult{}
	}
	return result
}

// SetProbeResult stores a result for the workloads' placement. It leaves the given namespace unchanged.
func (w Workloads) SetProbeResult(ctx context.Context, hostNamespace *corev1.Namespace, result ProbeResult) error {
	result.Placement = digest(w.rules.Placement)
	text, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return w.host.Annotate(ctx, hostNamespace, map[string]string{infrav1.NetworkProbeAnnotation: string(text)})
}

func digest[T corev1.PodSpec | infrav1.PolicyPlacement](value T) string {
	text, _ := json.Marshal(value) // it cannot fail for these types
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}
