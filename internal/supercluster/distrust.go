package supercluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/transport"
)

// MaxResponse is the most bytes that the manager reads of one response from a server that it does not trust.
const MaxResponse = 32 << 20

// maxStatus is the most that it reads of a response that reports a failure.
const maxStatus = 64 << 10

// ErrTooLarge ends a response that is longer than its limit.
var ErrTooLarge = errors.New("the response is larger than the manager accepts")

// Bound returns a wrapper for a transport, which ends each response after so many bytes.
func Bound(maxBytes int) transport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper { return bounding{next, maxBytes} }
}

type bounding struct {
	next     http.RoundTripper
	maxBytes int
}

func (b bounding) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(request)
	if err == nil && response.StatusCode != http.StatusSwitchingProtocols { // the body of that is a tunnel
		response.Body = &boundedBody{response.Body, b.maxBytes}
	}
	return response, err
}

// WrappedRoundTripper lets client-go cancel requests and close idle connections.
func (b bounding) WrappedRoundTripper() http.RoundTripper { return b.next }

// Distrust returns a wrapper for the transport to a server that an author has chosen, and that may be anything which the
// manager can reach. The transport bounds each response and follows no redirect. It passes on no text of a failure,
// except for a Status of the Kubernetes API.
func Distrust(maxBytes int) transport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper { return distrusting{bounding{next, maxBytes}} }
}

type distrusting struct{ next http.RoundTripper }

func (d distrusting) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := d.next.RoundTrip(request)
	if err != nil {
		return nil, Unquoted(err)
	}
	if response.StatusCode > http.StatusPartialContent {
		keepOnlyStatus(response)
	}
	return response, nil
}

// WrappedRoundTripper lets client-go cancel requests and close idle connections.
func (d distrusting) WrappedRoundTripper() http.RoundTripper { return d.next }

// keepOnlyStatus replaces a failure's body with a Status: the one that it holds, or else one that has only its code.
func keepOnlyStatus(response *http.Response) {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxStatus)) // what is cut short is no Status
	_ = response.Body.Close()
	decoded, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	status, isStatus := decoded.(*metav1.Status)
	if err != nil || !isStatus {
		status = &apierrors.NewGenericServerResponse(response.StatusCode, "", metav1.SchemeGroupVersion.WithResource("").GroupResource(), "", "", 0, false).ErrStatus
		status.Message, status.Details = answered(response.StatusCode), nil
	}
	status.APIVersion, status.Kind = "v1", "Status"
	body, _ = json.Marshal(status) // a Status has nothing that could fail
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response.Header = http.Header{"Content-Type": {"application/json"}, "Retry-After": response.Header.Values("Retry-After")}
}

func answered(code int) string { return fmt.Sprintf("it answers with the HTTP status %d", code) }

type boundedBody struct {
	io.ReadCloser
	left int
}

func (b *boundedBody) Read(p []byte) (int, error) {
	if b.left < 0 {
		return 0, ErrTooLarge
	}
	n, err := b.ReadCloser.Read(p[:min(len(p), b.left+1)])
	if b.left -= n; b.left < 0 {
		return n - 1, ErrTooLarge
	}
	return n, err
}

// Unquoted returns an error that wraps err, and whose text has nothing that the server has sent.
func Unquoted(err error) error {
	if known, found := errors.AsType[ownWords](err); found {
		return known
	}
	text := "it does not answer as a Kubernetes API server"
	var status apierrors.APIStatus
	var timeout net.Error
	switch {
	case errors.Is(err, ErrTooLarge):
		text = ErrTooLarge.Error()
	case apierrors.IsUnauthorized(err):
		text = errCredentialsRefused.text
	case apierrors.IsForbidden(err):
		text = "the credentials lack a right that the manager needs"
	case errors.As(err, &status):
		text = answered(int(status.Status().Code))
	case errors.As(err, new(*tls.CertificateVerificationError)):
		text = "its certificate has expired, is for another name or is not from the given CA"
	case errors.As(err, new(*net.DNSError)):
		text = "its name cannot be resolved"
	case errors.Is(err, syscall.ECONNREFUSED):
		text = "it refuses the connection"
	case errors.Is(err, context.Canceled):
		text = "the request was cancelled"
	case errors.As(err, &timeout) && timeout.Timeout():
		text = "it does not answer in time"
	case errors.As(err, new(*net.OpError)):
		text = "the connection to it fails"
	}
	return ownWords{text, err}
}

// ownWords is an error whose text is the manager's.
type ownWords struct {
	text  string
	cause error
}

func (e ownWords) Error() string { return e.text }
func (e ownWords) Unwrap() error { return e.cause }
