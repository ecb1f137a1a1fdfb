// Package mvdv1 is the service's API, generated from the .proto files beside
// it. Fields and calls are only ever added.
package mvdv1
