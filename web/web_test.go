package web

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func get(target string, headers ...string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, target, nil)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	Handler().ServeHTTP(w, r)
	return w
}

func TestPageFindsItsAssetsFromAnyPath(t *testing.T) {
	for target, root := range map[string]string{"/": "./", "/servers": "./", "/matches/a": "./../", "/matches/a%2Fb%2F": "./../"} {
		w := get(target)
		if !strings.Contains(w.Body.String(), `src="`+root+`assets/main.js"`) || w.Header().Get("Content-Security-Policy") != policy {
			t.Errorf("%s: %v\n%s", target, w.Header(), w.Body)
		}
	}
}

func TestEveryAssetHasATypeAndIsSentOnce(t *testing.T) {
	err := fs.WalkDir(assets, "assets", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		w := get("/" + name + "/x")
		if w.Code != http.StatusNotFound {
			t.Errorf("%s/x: %d", name, w.Code)
		}
		if entry.IsDir() {
			return nil
		}
		if w = get("/" + name); w.Code != http.StatusOK || w.Header().Get("Content-Type") == "" {
			t.Errorf("%s: %d %v", name, w.Code, w.Header())
		}
		if w = get("/"+name, "If-None-Match", w.Header().Get("ETag")); w.Code != http.StatusNotModified {
			t.Errorf("%s again: %d", name, w.Code)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
