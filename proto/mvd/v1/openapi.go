package mvdv1

import _ "embed" // for the description

// OpenAPI describes the JSON routes, in OpenAPI 2.
//
//go:embed mvd.swagger.json
var OpenAPI string
