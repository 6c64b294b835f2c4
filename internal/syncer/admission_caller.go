package syncer

import (
	"crypto/rand"
	"crypto/subtle"
	"regexp"
	"slices"
	"sync"
	"time"
)

// An API server sends a webhook no credential unless its own files say so, and a control plane that is running cannot be
// given any. So the credential is a secret at the end of the webhook's URL, which only those can read who may read the
// tenant's webhook configurations. Syncers that overlap agree on it by reading it there too.
//
// An API server that cannot reach the webhook puts the whole URL in its error. So each new syncer replaces the secret, and
// does so again at intervals.

// secretLife is how long a syncer uses one secret.
const secretLife = time.Hour

var secretPath = regexp.MustCompile(admissionPath + `/[A-Z2-7]{26,}`)

func newSecretPath() string { return admissionPath + "/" + rand.Text() }

// withoutSecret removes the webhook's secret from a message, which may quote an API server's error.
func withoutSecret(message string) string {
	return secretPath.ReplaceAllLiteralString(message, admissionPath+"/REDACTED")
}

// redactedError is an error whose message has no secret.
type redactedError struct{ error }

func (e redactedError) Error() string { return withoutSecret(e.error.Error()) }

func sameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// webhookPaths are the paths at which a tenant's API servers may be calling.
type webhookPaths struct {
	// overlap is how long a path is good after it was replaced.
	overlap time.Duration

	mu      sync.Mutex
	current string
	former  []formerPath
}

type formerPath struct {
	path  string
	until time.Time
}

// record notes the path that the tenant's configuration has. It is empty if that does not lead to this syncer.
func (p *webhookPaths) record(path string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	p.former = slices.DeleteFunc(p.former, func(f formerPath) bool { return now.After(f.until) })
	if path != p.current {
		p.current, p.former = path, append(p.former, formerPath{p.current, now.Add(p.overlap)})
	}
}

func (p *webhookPaths) has(path string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return sameSecret(path, p.current) || slices.ContainsFunc(p.former, func(f formerPath) bool { return sameSecret(path, f.path) && time.Now().Before(f.until) })
}
