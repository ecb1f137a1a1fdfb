// Package web holds the pages and the browser viewer. They are plain ES modules,
// embedded as they are written, and load nothing from any other host.
//
// Every page is the same empty document, which fills itself from the API with
// its user's own rights. So this package knows no match and needs no token.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"
)

var (
	//go:embed assets
	assets embed.FS
	//go:embed page.html
	page []byte
)

// policy allows no inline code and no other host, and has the browser refuse
// any text that a script would have parsed as markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// mediaTypes does not ask the system, whose answer for a script can be one that browsers refuse.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8",
	".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
}

// Handler serves the files under /assets/, and the page at any other path.
func Handler() http.Handler { return gzhttp.GzipHandler(http.HandlerFunc(serve)) }

func serve(w http.ResponseWriter, r *http.Request) {
	// Links are relative, so that a proxy can put the service under a path.
	root := "./" + strings.Repeat("../", max(strings.Count(r.URL.EscapedPath(), "/")-1, 0))
	name, content := "page.html", bytes.ReplaceAll(page, []byte("{{root}}"), []byte(root))
	if strings.HasPrefix(r.URL.Path, "/assets/") {
		var err error
		name = r.URL.Path[1:]
		if content, err = assets.ReadFile(name); err != nil {
			http.NotFound(w, r)
			return
		}
	}
	header := w.Header()
	header.Set("Content-Type", mediaTypes[path.Ext(name)])
	header.Set("Content-Security-Policy", policy)
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
