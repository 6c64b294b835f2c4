package encryption

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReaderNeedsTheKeyThatTheWriterUses(t *testing.T) {
	secrets := func(providers string) string {
		return "resources: [{resources: [secrets], providers: [" + providers + "]}]"
	}
	const plain, one, two = "{identity: {}}", "{secretbox: {keys: [{name: one, secret: a}]}}", "{secretbox: {keys: [{name: two, secret: b}]}}"
	for _, c := range []struct {
		reader, writer string
		reads          bool
	}{
		{secrets(one + "," + plain), "", true}, {secrets(one), "", false}, {"", secrets(one), false}, {"", secrets(plain + "," + one), true},
		{secrets(two + "," + one), secrets(one), true}, {secrets(two), secrets(two + "," + one), true}, {secrets(two), secrets(one + "," + two), false},
		{secrets("{secretbox: {keys: [{name: one, secret: other}]}}"), secrets(one), false},
	} {
		reads, err := ReadsWrites(c.reader, c.writer)

		require.NoError(t, err)
		assert.Equal(t, c.reads, reads, c)
	}
}
