package browser

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed/mvdtest"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
)

func TestUnderAPath(t *testing.T) {
	t.Parallel()
	t.Run("behind TLS", func(t *testing.T) { testUnderAPath(t, httptest.NewTLSServer, false) })
	t.Run("that is stripped", func(t *testing.T) { testUnderAPath(t, httptest.NewServer, true) })
}

// testUnderAPath uses the site through a proxy that has it under /q3/mvd, and nothing outside that.
func testUnderAPath(t *testing.T, listen func(http.Handler) *httptest.Server, strips bool) {
	const prefix = "/q3/mvd"
	service := mvdtest.NewServer(t, mvdtest.Options{})
	var forward http.Handler = httputil.NewSingleHostReverseProxy(must(url.Parse(service.URL)))
	if strips {
		forward = http.StripPrefix(prefix, forward)
	}
	proxy := listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path+"/", prefix+"/") {
			t.Errorf("the browser asked for %s", r.URL)
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	service.Flags = []string{"--url", proxy.URL + prefix}
	service.Restart()
	service.Client = proxy.Client()
	b := openTab(t, proxy.URL+prefix)
	file := toygame.Game{Map: "q3dm17", Players: []string{"Sarge", "Doom"}}.File(t, 200)
	must(mvdtest.Connect(t, service.GRPC).Import(t.Context(), "final #1.mvd", nil, bytes.NewReader(file)))
	secret := strings.TrimSpace(service.CLI().OK(t, "token", "create", "--role", "admin", "--name", "anna"))

	b.visit("") // with no slash at its end
	b.typeInto(`input[name=token]`, secret+"\r")
	b.awaitText(".who", "anna")
	b.typeInto(searchBox, "sar")
	b.clickText("[role=option]", "Sarge")
	b.click(".matches a")
	b.awaitText(".roster", "Sarge")
	b.awaitText(".downloads", "TVD")
	if got := evaluate[string](b, `fetch($("a[href*=tvd]").href).then(r => r.text()).then(text => text.slice(0, 4))`); got != "TVD1" {
		t.Errorf("the page's download begins with %q", got)
	}
	b.click(`nav a[href$=servers]`)
	b.awaitText("nav [aria-current]", "Servers")
	b.visit("/totals/")
	b.awaitText("main", "No finished game")

	described := service.CLI("MVD_TOKEN="+secret).OK(t, "get", "final #1", "--json")
	link := regexp.MustCompile(regexp.QuoteMeta(b.site) + `/v1/links/[^"]+`).FindString(described)
	if _, got := service.Get(link); !bytes.Equal(got, file) {
		t.Errorf("the link %q gives %.100q", link, got)
	}

	if strips { // with TLS, the cookie would rightly stay away from plain HTTP
		b.site = service.URL // past the proxy
	}
	b.visit("/matches/" + url.PathEscape("final #1"))
	b.awaitText(".roster", "Sarge")
	b.click(".masthead button")
	b.await(`$("input[name=token]")`)
}
