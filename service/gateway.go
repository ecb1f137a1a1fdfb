package service

import (
	"context"
	"net/http"
	"net/url"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// jsonOutput writes zeros and empty lists too, so that scripts find every key.
var jsonOutput = protojson.MarshalOptions{EmitDefaultValues: true}

type requestKey struct{}

// gateway serves the routes that are generated from the proto.
func (s *Service) gateway(ctx context.Context) (http.Handler, error) {
	mux := runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, jsonCodec{&runtime.JSONPb{MarshalOptions: jsonOutput}}),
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
	err := mvdv1.RegisterRecorderServiceHandlerClient(ctx, mux, mvdv1.NewRecorderServiceClient(inProcess{s}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mux.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), requestKey{}, r)))
	}), err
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

func eachParameter(u *url.URL, visit func(name, value string) error) error {
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return refuse(errInvalid, "the query: %v", err)
	}
	for name := range query {
		if err := visit(name, query.Get(name)); err != nil {
			return err
		}
	}
	return nil
}
