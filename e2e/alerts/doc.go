// Package alerts tests the example rules with a real Prometheus.
package alerts
