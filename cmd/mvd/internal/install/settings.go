package install

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/internal/match"
)

const (
	header = "// Written by mvd install, which replaces the whole file. Keep settings of your own elsewhere.\n"

	maxAddresses = 16
	maxValue     = 500 // well within an engine's console line, and the tap's limit on a path
)

var (
	// oneToken is what the tap accepts as a token file.
	oneToken = regexp.MustCompile(`^\x{FEFF}?\s*[\w.~+/=-]+\s*$`)
	// notPlain is what could confuse a shell or an engine in a file's name.
	notPlain = regexp.MustCompile(`[^A-Za-z0-9_-]`)
)

// Settings are one game server's. Only Addr is required.
type Settings struct {
	Addr      string
	Server    string
	TokenFile string
	TLS       bool
	CAFile    string
	Spill     string
}

// name tells a server's files from those of others that share the mod's folder.
func (s *Settings) name() string {
	if s.Server == "" {
		return "mvd"
	}
	const longest = 40 // an engine cuts a file's name at 63 bytes
	plain := notPlain.ReplaceAllString(s.Server, "_")
	if plain != s.Server || len(plain) > longest {
		hash := sha256.Sum256([]byte(s.Server))
		plain = fmt.Sprintf("%.*s-%x", longest, plain, hash[:4])
	}
	return "mvd-" + plain
}

// Config is the name of the server's cfg in the mod's folder.
func (s *Settings) Config() string { return s.name() + ".cfg" }

// FixedFile is the path of the file that fixes the address and TLS for the token, or "" without a token.
// It lies beside the token itself and not beside a link to it, so that it holds for every path to the token.
func (s *Settings) FixedFile() string {
	if s.TokenFile == "" {
		return ""
	}
	return resolve(s.TokenFile) + ".fixed"
}

// Complete fills in the spill folder, makes the paths absolute, and checks each value by itself.
func (s *Settings) Complete() (err error) {
	if s.Server != "" {
		if err := match.CheckID("server id", s.Server); err != nil {
			return err
		}
	} else if s.TokenFile != "" {
		return errors.New("--token-file needs --server, the id that the token was made for")
	}
	if s.Spill == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return fmt.Errorf("give --spill, since %w", err)
		}
		s.Spill = filepath.Join(home, ".local", "state", "mvd-spill", s.name())
	}
	for _, path := range []*string{&s.TokenFile, &s.CAFile, &s.Spill} {
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	s.TLS = s.TLS || s.CAFile != ""
	for _, c := range s.cvars() {
		if len(c.value) > maxValue || strings.Contains(c.value, `"`) || strings.ContainsFunc(c.value, unicode.IsControl) {
			return fmt.Errorf("%q cannot go in a cfg: it has a double quote, a control character or over %d bytes", c.value, maxValue)
		}
	}
	if strings.Count(s.Addr, ",") >= maxAddresses {
		return fmt.Errorf("there are more than %d addresses", maxAddresses)
	}
	client, err := mvdclient.Dial(s.Addr, mvdclient.Options{CAFile: s.CAFile}) // which connects to nothing yet
	if err != nil {
		return err
	}
	return client.Close()
}

type cvar struct {
	name, value string
	routesToken bool // decides who gets the token
}

// cvars has the empty ones too, so that the cfg overrides what an earlier one has set.
func (s *Settings) cvars() []cvar {
	tls := "0"
	if s.TLS {
		tls = "1"
	}
	return []cvar{
		{name: "vm_game", value: "0"},
		{name: "sv_mvdaddr", value: s.Addr, routesToken: true},
		{name: "sv_mvdtls", value: tls, routesToken: true},
		{name: "sv_mvdca", value: s.CAFile, routesToken: true},
		{name: "sv_mvdserver", value: s.Server},
		{name: "sv_mvdtokenfile", value: s.TokenFile},
		{name: "sv_mvdspill", value: s.Spill},
		{name: "sv_mvdfixed", value: "1"},
	}
}

// Check says whether the settings can be written for a mod's folder. It changes nothing.
func (s *Settings) Check(folder string) error {
	config := filepath.Join(folder, s.Config())
	if old, err := os.ReadFile(config); err == nil && !bytes.HasPrefix(old, []byte(strings.TrimSpace(header))) {
		return fmt.Errorf("%s was not written by mvd install; move it away first", config)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if s.TokenFile != "" {
		token, err := os.ReadFile(s.TokenFile)
		if err != nil {
			return fmt.Errorf("reading the token file: %w", err)
		}
		if !oneToken.Match(token) {
			return fmt.Errorf("the token file %s does not hold one token and nothing else, in ASCII or UTF-8", s.TokenFile)
		}
	}
	for _, path := range []string{s.TokenFile, s.CAFile} {
		if path == "" {
			continue
		}
		if root := reachedFrom(folder, path); root != "" {
			return fmt.Errorf("the mod and rcon can read and change %s; move it out of %s", path, root)
		}
	}
	return nil
}

// Write makes the spill folder, the fixed file and the cfg.
func (s *Settings) Write(folder string) error {
	if err := os.MkdirAll(s.Spill, 0o700); err != nil {
		return fmt.Errorf("making the spill folder: %w", err)
	}
	config, fixed := header, ""
	for _, c := range s.cvars() {
		config += fmt.Sprintf("set %s \"%s\"\n", c.name, c.value)
		if c.routesToken {
			fixed += c.name + "=" + c.value + "\n"
		}
	}
	// The fixed file comes first, so that no cfg names a token that lacks one.
	if s.TokenFile != "" {
		if err := writeText(s.FixedFile(), fixed); err != nil {
			return err
		}
	}
	return writeText(filepath.Join(folder, s.Config()), config)
}

// writeText writes a file that holds no secret, and that the game's user must be able to read.
func writeText(path, text string) error {
	return demofile.Write(path, func(file *os.File) error {
		_, err := file.WriteString(text)
		return errors.Join(err, file.Chmod(0o644))
	})
}
