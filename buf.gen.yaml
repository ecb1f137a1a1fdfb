version: v2
plugins:
  - local: [tools/run, protoc-gen-go]
    out: proto
    opt: paths=source_relative
  - local: [tools/run, protoc-gen-go-grpc]
    out: proto
    opt: paths=source_relative
  - local: [tools/run, protoc-gen-grpc-gateway]
    out: proto
    opt:
      - paths=source_relative
      - grpc_api_configuration=proto/mvd/v1/routes.yaml
  - local: [tools/run, protoc-gen-openapiv2]
    out: proto
    strategy: all
    opt:
      - grpc_api_configuration=proto/mvd/v1/routes.yaml
      - allow_merge=true
      - merge_file_name=mvd/v1/mvd
