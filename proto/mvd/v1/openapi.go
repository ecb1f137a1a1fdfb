package mvdv1

import _ "embed" // for the description

// OpenAPI describes every route of the HTTP API, in OpenAPI 2.
//
//go:embed mvd.swagger.json
var OpenAPI string
