package service

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// jsonCodec reads a request's body with errors that name the field and its form.
// An unknown key is an error: a misspelt one must not be taken for none.
type jsonCodec struct{ *runtime.JSONPb }

// NewDecoder returns a decoder of one message, which is all that a body has.
func (jsonCodec) NewDecoder(r io.Reader) runtime.Decoder {
	return runtime.DecoderFunc(func(into any) error {
		body, err := io.ReadAll(asText(r))
		if err != nil {
			return err
		}
		if len(bytes.TrimSpace(body)) == 0 {
			return io.EOF
		}
		message := into.(proto.Message) // generated code passes nothing else
		if err := protojson.Unmarshal(body, message); err != nil {
			return explainBody(body, message, err)
		}
		return nil
	})
}

// asText honours a byte order mark, which editors and shells on Windows put before UTF-8 and UTF-16.
func asText(body io.Reader) io.Reader {
	return transform.NewReader(body, unicode.BOMOverride(transform.Nop))
}

// explainBody tries each key alone, to find the one that caused err.
func explainBody(body []byte, message proto.Message, err error) error {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(body, &values); err != nil {
		return fmt.Errorf("the body must be a JSON object: %w", err)
	}
	fields := message.ProtoReflect().Descriptor().Fields()
	for _, key := range slices.Sorted(maps.Keys(values)) {
		field := fieldNamed(fields, key)
		if field == nil {
			return fmt.Errorf("unknown field %.100q", key)
		}
		if protojson.Unmarshal(fmt.Appendf(nil, "{%q:%s}", key, values[key]), message) != nil {
			return fmt.Errorf("field %q must be %s", key, formOf(field))
		}
	}
	return err
}

// fieldNamed takes either of a field's names, and returns nil for any other.
func fieldNamed(fields protoreflect.FieldDescriptors, name string) protoreflect.FieldDescriptor {
	if field := fields.ByJSONName(name); field != nil {
		return field
	}
	return fields.ByTextName(name)
}

func formOf(field protoreflect.FieldDescriptor) string {
	switch {
	case field.IsMap():
		return fmt.Sprintf("an object of %vs, with no key twice", field.MapValue().Kind())
	case field.IsList():
		return fmt.Sprintf("a list of %vs", field.Kind())
	case field.Kind() == protoreflect.BoolKind:
		return "true or false"
	case field.Enum() != nil:
		var names []string
		for i := 1; i < field.Enum().Values().Len(); i++ {
			names = append(names, string(field.Enum().Values().Get(i).Name()))
		}
		return "one of " + strings.Join(names, ", ")
	case field.Message() != nil && field.Message().Name() == "Duration":
		return `seconds as a string, such as "10s"`
	}
	return "a " + field.Kind().String()
}
