package backuptest

import (
	"net/http"
	"sync/atomic"
	"time"
)

// Stalling is a Bucket that sends the headers of each download and then nothing, until the client goes away.
type Stalling struct {
	*Bucket
	// Open is the number of downloads that are stalled now.
	Open atomic.Int32
}

func (s *Stalling) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet || r.URL.RawQuery != "" {
		s.Bucket.ServeHTTP(w, r)
		return
	}
	w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
	w.Header().Set("Content-Length", "1000000")
	_ = http.NewResponseController(w).Flush()
	s.Open.Add(1)
	defer s.Open.Add(-1)
	<-r.Context().Done()
}
