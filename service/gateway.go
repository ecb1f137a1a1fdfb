package service

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// jsonOutput writes zeros and empty lists too, so that scripts find every key.
var jsonOutput = protojson.MarshalOptions{EmitDefaultValues: true}

type requestKey struct{}

// gateway serves the routes that are generated from the proto. There is one for
// readers and one for all others, because a codec is not told whose answer it writes.
func (s *Service) gateway(ctx context.Context) (http.Handler, error) {
	codec := jsonCodec{&runtime.JSONPb{MarshalOptions: jsonOutput}}
	direct, directErr := s.gatewayWith(ctx, codec)
	inTurn, inTurnErr := s.gatewayWith(ctx, readersCodec{codec, s.turns})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query, err := spellOut(r.URL.RawQuery)
		if err != nil {
			writeError(w, err)
			return
		}
		r = r.Clone(context.WithValue(r.Context(), requestKey{}, r))
		if r.URL.RawQuery = query; callerOf(r.Context()).yields() {
			inTurn.ServeHTTP(w, r)
		} else {
			direct.ServeHTTP(w, r)
		}
	}), errors.Join(directErr, inTurnErr)
}

// readersCodec encodes each answer during a turn on a processor, since encoding costs more than the query.
type readersCodec struct {
	jsonCodec
	turns *turns
}

func (c readersCodec) Marshal(answer any) (text []byte, err error) {
	err = c.turns.compute(context.Background(), func() (err error) {
		text, err = c.jsonCodec.Marshal(answer)
		return err
	})
	return text, err
}

func (s *Service) gatewayWith(ctx context.Context, codec runtime.Marshaler) (http.Handler, error) {
	mux := runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, codec),
		// A match's id may hold "/" and "%".
		runtime.WithUnescapingMode(runtime.UnescapingModeAllExceptReserved),
		runtime.WithDisablePathLengthFallback(),
		runtime.WithErrorHandler(func(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, _ *http.Request, err error) {
			writeError(w, err)
		}),
		runtime.WithRoutingErrorHandler(func(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, r *http.Request, code int) {
			err := status.Errorf(codes.NotFound, "there is no route %s %s", r.Method, r.URL.EscapedPath())
			writeError(w, &runtime.HTTPStatusError{HTTPStatus: code, Err: err})
		}),
	)
	conn := s.inProcess()
	return mux, errors.Join(
		mvdv1.RegisterRecorderServiceHandlerClient(ctx, mux, mvdv1.NewRecorderServiceClient(conn)),
		mvdv1.RegisterLeagueServiceHandlerClient(ctx, mux, mvdv1.NewLeagueServiceClient(conn)),
		mvdv1.RegisterRelayServiceHandlerClient(ctx, mux, mvdv1.NewRelayServiceClient(conn)),
		mvdv1.RegisterLinkServiceHandlerClient(ctx, mux, mvdv1.NewLinkServiceClient(conn)),
	)
}

// checkQuery refuses the parameters that the gateway would pass over in silence,
// so that a misspelt filter does not list everything, nor "?discard" keep a match.
func checkQuery(ctx context.Context, request proto.Message) error {
	r, ok := ctx.Value(requestKey{}).(*http.Request)
	if !ok {
		return nil
	}
	fields := request.ProtoReflect().Descriptor().Fields()
	return eachParameter(r.URL, func(name, _ string) error {
		if r.Method != http.MethodGet {
			return refuse(errInvalid, "parameter %q: a %s takes its fields as JSON in the body", name, r.Method)
		}
		if fieldNamed(fields, name) == nil {
			return refuse(errInvalid, "unknown parameter %q", name)
		}
		return nil
	})
}

// parseRequest reads a query into a request as the gateway would, for a route that it does not serve. own names the
// parameters that the route reads itself.
func parseRequest(u *url.URL, request proto.Message, own ...string) error {
	spelled, err := spellOut(u.RawQuery)
	if err != nil {
		return err
	}
	query, _ := url.ParseQuery(spelled) // spellOut has just encoded it
	for name := range query {
		if slices.Contains(own, name) {
			query.Del(name)
		} else if fieldNamed(request.ProtoReflect().Descriptor().Fields(), name) == nil {
			return refuse(errInvalid, "unknown parameter %q", name)
		}
	}
	if err := runtime.PopulateQueryParameters(request, query, utilities.NewDoubleArray(nil)); err != nil {
		return refuse(errInvalid, "%v", err)
	}
	return nil
}

// spellOut rewrites times, states and switches as people type them into the one form that the gateway reads.
// It refuses bad ones and bad numbers itself, since the gateway's words for them are a programmer's.
func spellOut(rawQuery string) (string, error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return "", refuse(errInvalid, "the query: %v", err)
	}
	for name := range query {
		switch value := query.Get(name); name {
		case "since", "until":
			if value == "" { // a form's empty field
				query.Del(name)
				continue
			}
			t, err := parseMoment(name, value)
			if err != nil {
				return "", err
			}
			query[name][0] = t.Format(time.RFC3339Nano)
		case "state":
			for i, word := range query[name] {
				if query[name][i], err = parseState(word); err != nil {
					return "", err
				}
			}
		case "pageSize", "page_size":
			if _, err := strconv.ParseInt(value, 10, 32); err != nil {
				return "", refuse(errInvalid, "parameter %q must be a number, such as 50", name)
			}
		case "public", "original", "baseq3", "omitFrames", "omit_frames":
			on, err := parseSwitch(name, value)
			if err != nil {
				return "", err
			}
			query[name][0] = strconv.FormatBool(on)
		}
	}
	return query.Encode(), nil
}
