package web

import (
	"bytes"
	_ "embed" // for the page
	"html"
	"net/http"
)

//go:embed overlay.html
var overlayPage []byte

// serveOverlay sends the scoreboard for a streaming program. Like the other pages it is empty, and fills itself.
func serveOverlay(w http.ResponseWriter, r *http.Request) error {
	content := bytes.ReplaceAll(overlayPage, []byte("{{root}}"), []byte(html.EscapeString(rootOf(r))))
	send(w, r, ".html", tagOf(content), content)
	return nil
}
