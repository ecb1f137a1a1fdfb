// Command openapi completes the OpenAPI file that buf has generated, with the routes that are no gRPC calls.
//
//	openapi ADDITIONS.yaml FILE.json
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/q3mvd/mvd/demo/stats"
	_ "github.com/q3mvd/mvd/proto/mvd/v1" // for its descriptors
)

type object = map[string]any

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: openapi ADDITIONS.yaml FILE.json")
	}
	if err := complete(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func read(path string, unmarshal func([]byte, any) error) (o object, err error) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = unmarshal(text, &o)
	}
	return o, err
}

func complete(additionsPath, path string) error {
	additions, err := read(additionsPath, yaml.Unmarshal)
	if err != nil {
		return err
	}
	file, err := read(path, json.Unmarshal)
	if err != nil {
		return err
	}
	paths := file["paths"].(object)
	for route, methods := range additions["paths"].(object) {
		for _, operation := range methods.(object) {
			if err := completeOperation(operation.(object)); err != nil {
				return fmt.Errorf("%s: %w", route, err)
			}
		}
		paths[route] = methods
	}
	maps.Copy(file, additions)
	file["paths"] = paths
	schemaOf(reflect.TypeFor[stats.Stats](), file["definitions"].(object))

	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(file); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o600)
}

func completeOperation(operation object) error {
	tag, _, _ := strings.Cut(operation["operationId"].(string), "_")
	operation["tags"] = []string{tag}
	operation["responses"].(object)["default"] = object{"description": "An error.", "schema": reference("rpcStatus")}
	name, hasQuery := operation["x-query-of"].(string)
	if !hasQuery {
		return nil
	}
	delete(operation, "x-query-of")
	request, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName(name))
	if err != nil {
		return err
	}
	parameters, _ := operation["parameters"].([]any)
	for fields, i := request.Descriptor().Fields(), 0; i < fields.Len(); i++ {
		parameters = append(parameters, parameterOf(fields.Get(i)))
	}
	operation["parameters"] = parameters
	return nil
}

func parameterOf(field protoreflect.FieldDescriptor) object {
	parameter := object{"type": "string"}
	switch {
	case field.Kind() == protoreflect.BoolKind:
		parameter["type"] = "boolean"
	case field.Message() != nil && field.Message().Name() == "Timestamp":
		parameter["format"] = "date-time"
	case field.Enum() != nil:
		var names []protoreflect.Name
		for values, i := field.Enum().Values(), 1; i < values.Len(); i++ { // the first is the unspecified one
			names = append(names, values.Get(i).Name())
		}
		parameter["enum"] = names
	}
	if field.IsList() {
		parameter = object{"type": "array", "items": parameter, "collectionFormat": "multi"}
	}
	parameter["name"], parameter["in"] = field.JSONName(), "query"
	return parameter
}

func reference(name string) object { return object{"$ref": "#/definitions/" + name} }

// schemaOf describes what package json makes of a type of the statistics. It adds each struct to the definitions.
func schemaOf(t reflect.Type, definitions object) object {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), definitions)
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return object{"type": "array", "items": schemaOf(t.Elem(), definitions)}
	case t.Kind() == reflect.Map:
		return object{"type": "object", "additionalProperties": schemaOf(t.Elem(), definitions)}
	case zero.CanInt() || zero.CanUint():
		return object{"type": "integer"}
	case zero.CanFloat():
		return object{"type": "number"}
	case t.Kind() == reflect.Bool:
		return object{"type": "boolean"}
	case t.Kind() == reflect.String:
		return object{"type": "string"}
	}
	properties := object{}
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			properties[key] = schemaOf(field.Type, definitions)
		}
	}
	definitions["stats"+t.Name()] = object{"type": "object", "properties": properties}
	return reference("stats" + t.Name())
}
