// Package web holds the pages and the browser viewer. They are plain ES modules,
// embedded as they are written, and load nothing from any other host.
//
// Every page is the same empty document, but for its title. It fills itself from the API with
// its user's own rights. So this package checks no token: the service does.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html"
	"io/fs"
	"net/http"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/q3mvd/mvd/internal/route"
)

var (
	//go:embed assets
	assets embed.FS
	//go:embed page.html
	page string
)

// policy allows no inline code and no other host, and has the browser refuse
// any text that a script would have parsed as markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// mediaTypes does not ask the system, whose answer for a script can be one that browsers refuse.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8",
	".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
	".txt": "text/plain; charset=utf-8", ".ts": "text/plain; charset=utf-8",
}

// asset is a file in both of the forms in which it is sent.
type asset struct {
	plain, compressed []byte
	tag               string
}

// loadAssets compresses each file once, and returns them by path.
var loadAssets = sync.OnceValue(func() map[string]asset {
	loaded := map[string]asset{}
	_ = fs.WalkDir(assets, "assets", func(name string, _ fs.DirEntry, _ error) error { // embedded files do not fail
		if content, err := assets.ReadFile(name); err == nil {
			loaded["/"+name] = asset{content, route.Gzipped(content), tagOf(content)}
		}
		return nil
	})
	return loaded
})

func tagOf(content []byte) string { return fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)) }

// Handler serves the files under /assets/, and the page at any other path, with status 404
// where it has nothing to show. The page's links begin with the header X-Forwarded-Prefix, or else are relative.
// The service also gets the viewer's routes from it.
func Handler() http.Handler { return pages{} }

type pages struct{}

func (pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !strings.HasPrefix(r.URL.Path, "/assets/") {
		sendPage(w, r, sitePreview)
		return
	}
	file, found := loadAssets()[r.URL.Path]
	if !found {
		http.NotFound(w, r)
		return
	}
	content, compressed := file.plain, route.WantsGzip(r)
	if compressed {
		content = file.compressed
	}
	route.LabelGzip(w.Header(), compressed)
	send(w, r, path.Ext(r.URL.Path), file.tag, content)
}

// matchPage serves the page with its match's title.
func matchPage(host route.Host) route.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		about := sitePreview
		if m := host.Preview(r); m != nil {
			about = previewOf(m)
		}
		sendPage(w, r, about)
		return nil
	}
}

// pagePaths are those that assets/main.js has a page for.
var pagePaths = regexp.MustCompile(`^/(|totals|servers|matches/[^/]+)$`)

func sendPage(w http.ResponseWriter, r *http.Request, about preview) {
	content := []byte(strings.NewReplacer(
		"{{root}}", html.EscapeString(rootOf(r)),
		"{{title}}", html.EscapeString(about.title),
		"{{description}}", html.EscapeString(about.description),
	).Replace(page))
	if pagePaths.MatchString(r.URL.EscapedPath()) {
		send(w, r, ".html", tagOf(content), content)
		return
	}
	label(w.Header(), ".html")
	w.WriteHeader(http.StatusNotFound)
	_, _ = w.Write(content) // the caller has gone
}

// rootOf returns the way from a page to the site's root, with a slash at its end.
func rootOf(r *http.Request) string {
	if prefix := r.Header.Get("X-Forwarded-Prefix"); prefix != "" {
		return strings.TrimSuffix(prefix, "/") + "/"
	}
	return "./" + strings.Repeat("../", max(strings.Count(r.URL.EscapedPath(), "/")-1, 0))
}

func label(header http.Header, extension string) {
	header.Set("Content-Type", mediaTypes[extension])
	header.Set("Content-Security-Policy", policy)
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-cache")
}

func send(w http.ResponseWriter, r *http.Request, extension, tag string, content []byte) {
	label(w.Header(), extension)
	w.Header().Set("ETag", tag)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}
