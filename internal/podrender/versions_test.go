package podrender

import (
	"testing"

	"github.com/blang/semver/v4"
	"github.com/stretchr/testify/assert"
)

func TestLaterPatchReleasesGetTheEtcdThatRepairsLearners(t *testing.T) {
	for version, tag := range map[string]string{
		"1.31.13": "3.5.15-0", "1.31.14": "3.5.24-0", "1.32.10": "3.5.24-0", "1.33.5": "3.5.21-0", "1.33.6": "3.5.24-0", "1.34.9": "3.6.5-0",
	} {
		assert.Equal(t, tag, defaultEtcdTag(semver.MustParse(version)), version)
	}
}
