package league

import (
	"archive/zip"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/match"
)

// Zip streams a zip archive of matches' files. The table of results and the archive's own list of files come
// last, in [Zip.Finish]. So one that breaks off has neither, and does not open.
type Zip struct {
	writer *zip.Writer
	names  fileNames
	files  int
	rows   [][]string
	notes  []string
}

// NewZip writes nothing before the first file.
func NewZip(w io.Writer) *Zip {
	z := &Zip{writer: zip.NewWriter(w), names: fileNames{}}
	z.writer.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return plainBlocks{w}, nil })
	return z
}

// Files returns how many demos have been added.
func (z *Zip) Files() int { return z.files }

// Empty reports whether there is neither a demo nor a result.
func (z *Zip) Empty() bool { return len(z.rows) == 0 }

// Notef says what the archive lacks.
func (z *Zip) Notef(format string, args ...any) {
	z.notes = append(z.notes, fmt.Sprintf(format, args...))
}

// Notes returns what [Zip.Notef] has said.
func (z *Zip) Notes() []string { return z.notes }

// Finish makes the archive whole.
func (z *Zip) Finish() error {
	w, err := z.create("results.csv", time.Now())
	if err != nil {
		return err
	}
	if err := csv.NewWriter(w).WriteAll(append([][]string{resultTitles}, z.rows...)); err != nil {
		return err
	}
	if len(z.notes) > 0 {
		if w, err = z.create("notes.txt", time.Now()); err != nil {
			return err
		}
	}
	for _, note := range z.notes {
		if _, err := fmt.Fprintln(w, text.Printable(note)); err != nil {
			return err
		}
	}
	return z.writer.Close()
}

func (z *Zip) create(name string, modified time.Time) (io.Writer, error) {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: modified.UTC()}
	header.SetMode(0o644)
	return z.writer.CreateHeader(header)
}

// Series is a match with its continuations, on its way into a [Zip].
type Series struct {
	zip        *Zip
	first      *match.Match
	result     *match.Result
	recordings []*Recording
}

// Series begins the series of these parts. [Series.End] must follow.
func (z *Zip) Series(parts []*match.Match) *Series {
	s := &Series{zip: z, first: parts[0], result: new(match.Result)}
	for _, part := range parts {
		if result := part.Result(); result != nil { // a part that was cancelled has none
			s.result = result
			break
		}
	}
	for _, part := range parts {
		for i := range part.Recordings {
			if r := &part.Recordings[i]; r.Stored && !part.Unwanted() {
				s.recordings = append(s.recordings, &Recording{Match: part, Recording: r, zip: z})
			}
		}
	}
	slices.SortStableFunc(s.recordings, func(a, b *Recording) int { return a.StartTime.Compare(b.StartTime) })
	for _, r := range s.recordings {
		r.name = z.names.recording(r.StartTime, s.opponents(), s.first.ID, r.Map)
	}
	return s
}

// Recordings returns the stored ones, in the order played.
func (s *Series) Recordings() []*Recording { return s.recordings }

// opponents returns the names of the two teams or players, or nothing if there are more or they have none.
func (s *Series) opponents() []string {
	if sides := s.result.Sides; len(sides) == 2 && (sides[0].Named || sides[1].Named) {
		return []string{sides[0].Name, sides[1].Name}
	}
	return nil
}

// Recording is one of a [Series].
type Recording struct {
	Match *match.Match
	*match.Recording

	zip   *Zip
	name  string
	files []string
}

// Add adds a file that was made of the recording. player is the name of the one whose view it is, or empty.
func (r *Recording) Add(player, extension string, content io.Reader) error {
	name := r.name
	if player != "" {
		name = r.zip.names.view(name, player)
	}
	name += "." + extension
	w, err := r.zip.create(name, r.StartTime)
	if err != nil {
		return err
	}
	r.zip.files++
	r.files = append(r.files, name)
	_, err = io.Copy(w, content)
	return err
}

// plainBlocks writes the deflate format without compressing, which would cost much of a processor and save little of a
// demo. Unlike the method "store", it marks a file's end, which programs that unpack a stream need. Package flate can do
// the same, but takes a megabyte for each download.
type plainBlocks struct{ w io.Writer }

func (b plainBlocks) Write(p []byte) (n int, err error) {
	for block := range slices.Chunk(p, math.MaxUint16) {
		if err := b.block(0, block); err != nil {
			return n, err
		}
		n += len(block)
	}
	return n, nil
}

func (b plainBlocks) Close() error { return b.block(1, nil) }

func (b plainBlocks) block(last byte, data []byte) error {
	size := uint16(min(len(data), math.MaxUint16))
	header := binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16([]byte{last}, size), ^size)
	if _, err := b.w.Write(header); err != nil {
		return err
	}
	_, err := b.w.Write(data)
	return err
}
