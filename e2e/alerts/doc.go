// Package alerts tests the example rules and the dashboards with a real Prometheus.
package alerts
