package route

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// These help to answer with content that is compressed once, and not again for each caller.

// WantsGzip reports whether a request should get gzip. A range is of the plain content.
func WantsGzip(r *http.Request) bool {
	if r.Header.Get("Range") != "" {
		return false
	}
	for choice := range strings.SplitSeq(r.Header.Get("Accept-Encoding"), ",") {
		if name, parameters, _ := mime.ParseMediaType(choice); name == "gzip" {
			weight, err := strconv.ParseFloat(parameters["q"], 64)
			return err != nil || weight > 0
		}
	}
	return false
}

// LabelGzip says in an answer's header which of the two forms it has.
func LabelGzip(header http.Header, compressed bool) {
	header.Add("Vary", "Accept-Encoding")
	if compressed {
		header.Set("Content-Encoding", "gzip")
	}
}

// Gzip compresses all of r into w.
func Gzip(w io.Writer, r io.Reader) error {
	compressor := gzip.NewWriter(w)
	_, err := io.Copy(compressor, r)
	return errors.Join(err, compressor.Close())
}

// Gzipped returns content compressed.
func Gzipped(content []byte) []byte {
	var compressed bytes.Buffer
	_ = Gzip(&compressed, bytes.NewReader(content)) // memory does not fail
	return compressed.Bytes()
}
