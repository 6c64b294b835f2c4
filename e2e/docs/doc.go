// Package docs tests the manual.
package docs
