package modelconfig

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"gopkg.in/yaml.v3"

	"github.com/sentinel/sentinel/internal/cli/atomicfile"
)

// The files' names. Only the second holds a secret.
const (
	File    = "model_config.yaml"
	KeyFile = "model_config.local.yaml"
)

const (
	// version is absent from sentinel-mcp's files.
	version     = 1
	maxFileSize = 64 << 10
)

type settingsFile struct {
	Version  int `yaml:"version"`
	Settings `yaml:",inline"`
}

type keyFile struct {
	Version int    `yaml:"version"`
	Key     string `yaml:"api_key"`
	// For binds the key to a provider and base URL, in case the other file is edited.
	For string `yaml:"api_key_for,omitempty"`
	API struct {
		Key string `yaml:"api_key"`
	} `yaml:"api,omitempty"`
}

// Load reads the configuration in dir. Without files there is no reviewer.
func Load(dir string) (Config, error) {
	settings, keys := settingsFile{Settings: defaults()}, keyFile{}
	path, keyPath := filepath.Join(dir, File), filepath.Join(dir, KeyFile)
	if err := read(path, &settings); err != nil {
		return Config{}, err
	}
	if err := read(keyPath, &keys); err != nil {
		if _, ok := errors.AsType[*yaml.TypeError](err); ok { // these quote the file's text
			err = fmt.Errorf("%s: expected a line such as `api_key: KEY`", keyPath)
		}
		return Config{}, err
	}
	if v := max(settings.Version, keys.Version); v > version {
		return Config{}, fmt.Errorf("the model settings in %s are of version %d: upgrade Sentinel", dir, v)
	}
	c, err := Config{}.Update(settings.Settings)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	if keys.For == "" || keys.For == c.API.recipient() {
		c.API.NewKey = cmp.Or(keys.Key, keys.API.Key)
	}
	return c.Update(c.Settings)
}

func read(path string, into any) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return err
	}
	if len(data) > maxFileSize {
		return fmt.Errorf("%s is over the limit of %d KiB", path, maxFileSize>>10)
	}
	if err := yaml.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Save writes both files in dir, readable only by their owner.
func (c Config) Save(dir string) error {
	// The key goes first: it names its recipient, so stopping halfway sends it to nobody else.
	if err := write(filepath.Join(dir, KeyFile), keyFile{Version: version, Key: c.apiKey(), For: c.API.recipient()}); err != nil {
		return err
	}
	return write(filepath.Join(dir, File), settingsFile{version, c.Settings})
}

// write replaces a file in one step, so that a hook never reads half of it.
func write(path string, content any) error {
	data, err := yaml.Marshal(content)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}
