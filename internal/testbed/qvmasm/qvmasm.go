// Package qvmasm assembles QVM files for tests, since Debian has neither a QVM nor a compiler for one.
//
// A line holds labels such as "loop:", and then statements with semicolons between them. A comment
// begins with #. The first instruction is the game's entry. The statements are:
//
//	CONST 7              an opcode, with its value if it takes one
//	.define NAME VALUE   a constant
//	.words NAME VALUE... data
//	.space NAME SIZE     data that is zero
//	push ARGUMENT        the instructions that push an argument
//	call TARGET ARGUMENT...  a call, which leaves its result on the operand stack
//	do TARGET ARGUMENT...    a call whose result is dropped
//	set ADDRESS ARGUMENT     a store of four bytes
//
// A value is an integer, a float such as 1.5, a name, a sum such as entity+8, or a string in Go's
// syntax, which stands for its address. An argument is a value, *VALUE for the word at that address,
// or @OFFSET for the word at that offset in the frame. System call N is the target !N.
package qvmasm

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Opcodes lists the opcodes in the order of their numbers.
var Opcodes = strings.Fields(`UNDEF IGNORE BREAK ENTER LEAVE CALL PUSH POP CONST LOCAL JUMP
	EQ NE LTI LEI GTI GEI LTU LEU GTU GEU EQF NEF LTF LEF GTF GEF
	LOAD1 LOAD2 LOAD4 STORE1 STORE2 STORE4 ARG BLOCK_COPY SEX8 SEX16
	NEGI ADD SUB DIVI DIVU MODI MODU MULI MULU BAND BOR BXOR BCOM LSH RSHI RSHU
	NEGF ADDF SUBF DIVF MULF CVIF CVFI`)

// IsBranch reports whether an opcode compares two operands and jumps.
func IsBranch(opcode string) bool {
	number := slices.Index(Opcodes, opcode)
	return number >= slices.Index(Opcodes, "EQ") && number <= slices.Index(Opcodes, "GEF")
}

func valueSize(opcode string) int {
	switch {
	case opcode == "ARG":
		return 1
	case IsBranch(opcode), slices.Contains([]string{"ENTER", "LEAVE", "CONST", "LOCAL", "BLOCK_COPY"}, opcode):
		return 4
	}
	return 0
}

const (
	magic      = 0x12721444
	headerSize = 32
	stackSize  = 64 << 10
)

// value is not evaluated until every name is known.
type value struct {
	text  string
	names map[string]uint32 // of its own source
}

type instruction struct {
	opcode string
	value  value
}

type assembler struct {
	code     []instruction
	data     []value           // one for each word
	names    map[string]uint32 // of the source that is being read
	allNames map[string]uint32 // of the sources before it
}

var token = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|#.*|;|[^\s;]+`)

// Assemble makes one QVM file of some sources. A source sees its own names first, and then the others'.
func Assemble(sources ...string) ([]byte, error) {
	a := assembler{allNames: map[string]uint32{}}
	a.addWords("0") // address 0 is NULL
	for _, source := range sources {
		a.names = map[string]uint32{}
		for line := range strings.Lines(source) {
			if err := a.addLine(line); err != nil {
				return nil, fmt.Errorf("%s: %w", strings.TrimSpace(line), err)
			}
		}
		maps.Copy(a.allNames, a.names)
	}
	return a.link()
}

func (a *assembler) addLine(line string) error {
	var statement []string
	for _, word := range append(token.FindAllString(line, -1), ";") {
		switch {
		case word == ";":
			if err := a.add(statement); err != nil {
				return err
			}
			statement = nil
		case word[0] == '"':
			statement = append(statement, a.addString(word))
		case word[0] == '#':
		case strings.HasSuffix(word, ":"):
			a.names[strings.TrimSuffix(word, ":")] = uint32(len(a.code))
		default:
			statement = append(statement, word)
		}
	}
	return nil
}

// addWords returns the address of the first.
func (a *assembler) addWords(words ...string) uint32 {
	address := uint32(4 * len(a.data))
	for _, word := range words {
		a.data = append(a.data, value{word, a.names})
	}
	return address
}

// addString returns the string's address. It leaves a malformed one for link to refuse.
func (a *assembler) addString(quoted string) string {
	text, err := strconv.Unquote(quoted)
	if err != nil {
		return quoted
	}
	var words []string
	for word := range slices.Chunk([]byte(text+strings.Repeat("\x00", 4-len(text)%4)), 4) {
		words = append(words, fmt.Sprint(binary.LittleEndian.Uint32(word)))
	}
	return fmt.Sprint(a.addWords(words...))
}

func (a *assembler) add(statement []string) error {
	if len(statement) == 0 {
		return nil
	}
	switch name, rest := statement[0], statement[1:]; {
	case slices.Contains(Opcodes, name) && len(rest) == min(valueSize(name), 1):
		a.emit(name, strings.Join(rest, ""))
	case name == "push" && len(rest) == 1:
		a.push(rest[0])
	case name == "set" && len(rest) == 2:
		a.push(rest[0])
		a.push(rest[1])
		a.emit("STORE4", "")
	case (name == "call" || name == "do") && len(rest) > 0:
		a.call(rest[0], rest[1:], name == "call")
	case name == ".words" && len(rest) > 1:
		a.names[rest[0]] = a.addWords(rest[1:]...)
	case (name == ".define" || name == ".space") && len(rest) == 2:
		number, err := a.evaluate(value{rest[1], a.names})
		if name == ".space" {
			number = a.addWords(slices.Repeat([]string{"0"}, int(number+3)/4)...)
		}
		a.names[rest[0]] = number
		return err
	default:
		return fmt.Errorf("%q with %d values is no statement", name, len(rest))
	}
	return nil
}

func (a *assembler) emit(opcode, text string) {
	a.code = append(a.code, instruction{opcode, value{text, a.names}})
}

func (a *assembler) push(argument string) {
	switch argument[0] {
	case '*':
		a.emit("CONST", argument[1:])
	case '@':
		a.emit("LOCAL", argument[1:])
	default:
		a.emit("CONST", argument)
		return
	}
	a.emit("LOAD4", "")
}

func (a *assembler) call(target string, arguments []string, keepResult bool) {
	for i, argument := range arguments {
		a.push(argument)
		a.emit("ARG", strconv.Itoa(8+4*i))
	}
	a.push(target)
	a.emit("CALL", "")
	if !keepResult {
		a.emit("POP", "")
	}
}

func (a *assembler) evaluate(v value) (uint32, error) {
	if left, right, isSum := strings.Cut(v.text, "+"); isSum {
		x, leftErr := a.evaluate(value{left, v.names})
		y, rightErr := a.evaluate(value{right, v.names})
		return x + y, errors.Join(leftErr, rightErr)
	}
	if number, isSystemCall := strings.CutPrefix(v.text, "!"); isSystemCall {
		n, err := a.evaluate(value{number, v.names})
		return ^n, err
	}
	for _, names := range []map[string]uint32{v.names, a.allNames} {
		if known, ok := names[v.text]; ok {
			return known, nil
		}
	}
	if integer, err := strconv.ParseInt(v.text, 0, 64); err == nil {
		return uint32(integer), nil
	}
	if float, err := strconv.ParseFloat(v.text, 32); err == nil {
		return math.Float32bits(float32(float)), nil
	}
	return 0, fmt.Errorf("%q is neither a number nor a name", v.text)
}

func (a *assembler) link() ([]byte, error) {
	var code, data []byte
	for _, i := range a.code {
		code = append(code, byte(slices.Index(Opcodes, i.opcode)))
		if i.value.text != "" {
			number, err := a.evaluate(i.value)
			if err != nil {
				return nil, err
			}
			code = append(code, binary.LittleEndian.AppendUint32(nil, number)[:valueSize(i.opcode)]...)
		}
	}
	code = append(code, make([]byte, -len(code)&3)...)
	for _, word := range a.data {
		number, err := a.evaluate(word)
		if err != nil {
			return nil, err
		}
		data = binary.LittleEndian.AppendUint32(data, number)
	}
	var file []byte
	for _, field := range []int{magic, len(a.code), headerSize, len(code), headerSize + len(code), len(data), 0, stackSize} {
		file = binary.LittleEndian.AppendUint32(file, uint32(field))
	}
	return slices.Concat(file, code, data), nil
}
