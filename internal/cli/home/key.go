package home

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/sentinel/sentinel/internal/cli/atomicfile"
)

// APIKey returns the key of the binary's HTTP servers, and where a person finds it:
// SENTINEL_API_KEY, or else a private file that is made at the first call.
func (d Dir) APIKey() (key, source string, err error) {
	if key = strings.TrimSpace(os.Getenv("SENTINEL_API_KEY")); key != "" {
		return key, "SENTINEL_API_KEY", nil
	}
	source = d.File("api_key")
	data, err := os.ReadFile(source)
	if errors.Is(err, fs.ErrNotExist) {
		data = []byte(rand.Text() + "\n")
		err = atomicfile.Write(source, data, 0o600)
	}
	if key = strings.TrimSpace(string(data)); err == nil && key == "" {
		err = fmt.Errorf("%s is empty; delete it to get a new key", source)
	}
	return key, source, err
}
