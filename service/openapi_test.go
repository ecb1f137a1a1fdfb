package service

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/route"
	"github.com/q3mvd/mvd/internal/testbed"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

type openAPI struct {
	Paths map[string]map[string]struct {
		OperationID string
		Parameters  []schema
	}
	Parameters, Definitions map[string]schema
}

// schema is a schema or a parameter.
type schema struct {
	Ref            string `json:"$ref"`
	Name, In, Type string
	Properties     map[string]*schema
	Items          *schema
}

func readOpenAPI() (file openAPI) {
	must(0, json.Unmarshal([]byte(mvdv1.OpenAPI), &file))
	return file
}

// isCall tells the routes of gRPC calls from those in openapi.yaml.
func isCall(operationID string) bool { return strings.Contains(operationID, "Service_") }

// A new route fails this test until proto/mvd/v1/openapi.yaml has it. The routes of gRPC calls are generated.
func TestOpenAPIHasEveryRoute(t *testing.T) {
	t.Parallel()
	n, file := startNode(t), readOpenAPI()
	pages := n.parts.Pages.(route.Pages).Routes(host{n.Service})
	missing := n.routes()
	maps.DeleteFunc(missing, func(pattern string, _ route.Handler) bool { // what only the pages use is no part of the API
		return !strings.Contains(pattern, " /v1/") && pattern != route.Overlay && (pages[pattern] != nil || strings.Contains(pattern, " /viewer/"))
	})
	caller := n.as("")
	recording := caller.importOld("old", nil)
	for target, methods := range file.Paths {
		for method, operation := range methods {
			if isCall(operation.OperationID) {
				continue
			}
			pattern := strings.ToUpper(method) + " " + strings.Replace(target, "{matchId}", "{match}", 1)
			if missing[pattern] == nil {
				t.Errorf("%s is not served", pattern)
			}
			delete(missing, pattern)

			address := strings.NewReplacer("{matchId}", "old", "{number}", "1", "/v1/links/{link}/{name}", recording.GetDownloadUrl()).Replace(target)
			for _, p := range operation.Parameters {
				if p.Ref != "" {
					p = file.Parameters[path.Base(p.Ref)]
				}
				if r := caller.get(address + "?" + p.Name + "=1"); p.In != "path" && (p.Name == "" || r.says("unknown parameter")) {
					t.Errorf("%s does not take %q: %s", pattern, p.Name, r.body)
				}
			}
		}
	}
	for pattern := range missing {
		t.Errorf("proto/mvd/v1/openapi.yaml lacks %s", pattern)
	}
}

func TestOpenAPIDescribesTheStatistics(t *testing.T) {
	t.Parallel()
	caller, file := startNode(t).as(""), readOpenAPI()
	must(caller.Import(t.Context(), "m.mvd", nil, bytes.NewReader(testbed.Game(t, "flag-lost-at-once"))))
	r := caller.get("/v1/matches/m/recordings/1/stats")
	wantReply(t, r, http.StatusOK, `"attackerPlayer"`)
	var answer any
	must(0, json.Unmarshal(r.body, &answer))

	var check func(where string, value any, s *schema)
	check = func(where string, value any, s *schema) {
		if s == nil {
			t.Fatalf("%s is not described", where)
		} else if s.Ref != "" {
			s = new(file.Definitions[path.Base(s.Ref)])
		}
		fits := true
		switch value := value.(type) {
		case map[string]any:
			for key, inner := range value {
				check(where+"."+key, inner, s.Properties[key])
			}
		case []any:
			for _, item := range value {
				check(where+"[]", item, s.Items)
			}
		case string:
			fits = s.Type == "string"
		case bool:
			fits = s.Type == "boolean"
		case float64:
			fits = s.Type == "number" || s.Type == "integer" && value == float64(int64(value))
		}
		if !fits {
			t.Fatalf("%s is %v, and is described as %+v", where, value, s)
		}
	}
	check("stats", answer, &schema{Ref: "statsStats"})
}
