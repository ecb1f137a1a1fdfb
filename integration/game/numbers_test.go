package game

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/q3mvd/mvd/internal/testbed"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// messagesByPrefix says which message's fields the C constants with a prefix stand for.
var messagesByPrefix = map[string]proto.Message{
	"REQUEST": &mvdv1.StreamFramesRequest{}, "RESPONSE": &mvdv1.StreamFramesResponse{},
	"HELLO": &mvdv1.Hello{}, "BASE": &mvdv1.Base{}, "ENTRY": &mvdv1.Entry{}, "KIND": &mvdv1.Entry{},
	"STATE": &mvdv1.GameState{}, "FRAME": &mvdv1.Frame{}, "START": &mvdv1.Start{},
}

// fieldNames has the fields whose constants are named differently.
var fieldNames = map[string]string{"REQUEST_CLOCK": "clock_us", "ENTRY_CAPTURED": "captured_us", "STATE_FPS": "sv_fps"}

// numberOf returns the number that the proto files, or gRPC, give to a constant of wire.h.
func numberOf(t *testing.T, constant string) int {
	t.Helper()
	prefix, name, _ := strings.Cut(constant, "_")
	switch prefix {
	case "GRPC":
		var code codes.Code
		must(t, code.UnmarshalJSON([]byte(`"`+name+`"`)))
		return int(code)
	case "FORM":
		return int(mvdv1.FrameForm_value["FRAME_"+constant])
	case "LABEL":
		labels := (&mvdv1.Start{}).ProtoReflect().Descriptor().Fields().ByName("labels")
		return int(labels.Message().Fields().ByName(protoreflect.Name(strings.ToLower(name))).Number())
	}
	if other, ok := fieldNames[constant]; ok {
		name = other
	}
	return fieldNumber(t, messagesByPrefix[prefix], strings.ToLower(name))
}

func fieldNumber(t *testing.T, message proto.Message, name string) int {
	t.Helper()
	if message == nil {
		t.Fatalf("no message is known for the field %s", name)
	}
	descriptor := message.ProtoReflect().Descriptor()
	field := descriptor.Fields().ByName(protoreflect.Name(name))
	if field == nil {
		t.Fatalf("%s has no field %s", descriptor.Name(), name)
	}
	return int(field.Number())
}

// The C compiler does the comparing, since it alone knows the constants' values.
func TestCNumbersAreThoseOfTheProtoFiles(t *testing.T) {
	t.Parallel()
	program := "#include \"log/wire.h\"\n#include \"mvd.h\"\n"
	want := func(constant string, number int) {
		program += fmt.Sprintf("_Static_assert(%s == %d, \"%[1]s must be %[2]d\");\n", constant, number)
	}
	header, err := os.ReadFile(cSources(t, "src", "log", "wire.h"))
	must(t, err)
	constants := regexp.MustCompile(`(?m)^ +([A-Z]+_[A-Z_]+)\b`).FindAllStringSubmatch(string(header), -1)
	if len(constants) < len(messagesByPrefix) {
		t.Fatalf("found only %q in wire.h", constants)
	}
	for _, constant := range constants {
		want(constant[1], numberOf(t, constant[1]))
	}
	want("PAIR_NUMBER", fieldNumber(t, &mvdv1.Configstring{}, "index"))
	want("PAIR_BYTES", fieldNumber(t, &mvdv1.Configstring{}, "value"))
	want("PAIR_NUMBER", fieldNumber(t, &mvdv1.Command{}, "target"))
	want("PAIR_BYTES", fieldNumber(t, &mvdv1.Command{}, "text"))
	for _, kind := range []string{"CONSOLE", "AUTOMATIC", "EXACT"} {
		want("MVD_START_"+kind, int(mvdv1.StartKind_value["START_KIND_"+kind]))
	}

	compile := exec.Command(testbed.Program(t, "cc"), "-fsyntax-only", "-I"+cSources(t, "src"), "-I"+cSources(t, "include"), "-xc", "-")
	compile.Stdin = strings.NewReader(program)
	if output, err := compile.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
